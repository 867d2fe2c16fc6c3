"""Headless Chromium over its DevTools pipe: enough to open a page, point at it and ask."""

import json
import os
import subprocess
from contextlib import contextmanager


@contextmanager
def open_page(chromium, path, profile):
    """Yields `send(method, **params)` for the loaded page."""
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync"
    flags += " --disable-background-networking --disable-component-update --remote-debugging-pipe"
    flags += " --no-sandbox" * (os.geteuid() == 0)
    # Chromium reads commands from descriptor 3 and answers on 4.
    shell = ["timeout", "120", "sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", chromium]
    command = [*shell, *flags.split(), f"--user-data-dir={profile}", "about:blank"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        session = {}

        def receive(wanted):
            while True:
                message = json.loads(b"".join(iter(lambda: process.stdout.read(1) or b"\0", b"\0")))
                if wanted(message):
                    return message

        def send(method, **params):
            message = {"id": 1, "method": method, "params": params, **session}
            process.stdin.write(json.dumps(message).encode() + b"\0")
            process.stdin.flush()
            return receive(lambda reply: "id" in reply)["result"]

        try:
            target = send("Target.createTarget", url="about:blank")
            session.update(send("Target.attachToTarget", **target, flatten=True))
            send("Page.enable")
            send("Page.navigate", url=path.as_uri())
            receive(lambda event: event.get("method") == "Page.loadEventFired")
            yield send
        finally:
            process.terminate()
