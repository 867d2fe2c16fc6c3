#!/usr/bin/env bash
# Rewrite the version locks from cpu.yaml and cuda.yaml. Needs micromamba on linux-64.
# A lock has one package a line: name=version from conda-forge, name==version from pip.
set -euo pipefail
cd "$(dirname "$0")"

rm -f ./*.linux-64.lock
from_pip=$(../run python -c '
from importlib.metadata import distributions
for package in distributions():
    if (package.read_text("INSTALLER") or "").strip() == "pip":
        print(f"{package.name}=={package.version}")' | sort -f)
for name in cpu cuda; do
    solved=$(CONDA_OVERRIDE_CUDA=12.9 micromamba create --dry-run --json --name lock --file "$name.yaml" |
        python3 -c '
import json, sys
for package in json.load(sys.stdin)["actions"]["LINK"]:
    print(package["name"] + "=" + package["version"])' | sort)
    printf '# Written by lock.sh.\n%s\n%s\n' "$solved" "$from_pip" >"$name.linux-64.lock"
done
