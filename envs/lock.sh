#!/usr/bin/env bash
# Rewrite the version lock from cpu.yaml. Run it on linux-64.
# The lock has one package a line: name=version from conda-forge, name==version from pip.
set -euo pipefail
cd "$(dirname "$0")"

rm -f cpu.linux-64.lock
versions=$(../run python - <<'PYTHON'
import json, sys
from importlib.metadata import distributions
from pathlib import Path

for record in sorted(Path(sys.prefix, "conda-meta").glob("*.json")):
    if "microarch-level" not in record.name:  # it would tie the lock to this kind of processor
        print("{name}={version}".format(**json.loads(record.read_text())))
for package in sorted(distributions(), key=lambda package: package.name.lower()):
    if (package.read_text("INSTALLER") or "").strip() == "pip":
        print(f"{package.name}=={package.version}")
PYTHON
)
printf '# Written by lock.sh.\n%s\n' "$versions" >cpu.linux-64.lock
