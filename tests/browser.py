"""Headless Chromium over its DevTools pipe: enough to open a page, point at it and ask."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest

PHONE = {"width": 390, "height": 844, "deviceScaleFactor": 1, "mobile": False}


class Page:
    def __init__(self, send):
        self.send = send

    def ask(self, script):
        answer = self.send("Runtime.evaluate", expression=script, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def centre(self, element):
        """Where a finger would go, once the element is on the screen."""
        return self.ask(
            f"""{element}.scrollIntoView({{block: 'center', inline: 'center'}});
            var box = {element}.getBoundingClientRect();
            ({{x: box.x + box.width / 2, y: box.y + box.height / 2}})"""
        )

    def faults(self):
        """What it fetches, links that lead nowhere, and whether it is wider than the screen."""
        return self.ask(
            """[...performance.getEntriesByType('resource').map(entry => entry.name),
            ...[...document.querySelectorAll('a[href^="#"]')].map(link => link.hash)
                .filter(hash => !document.getElementById(hash.slice(1))),
            ...(document.documentElement.scrollWidth > innerWidth ? ['too wide'] : [])]"""
        )


@contextmanager
def open_page(path, profile):
    """The loaded page, at a phone's width."""
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("needs chromium on the PATH")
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
            send("Emulation.setDeviceMetricsOverride", **PHONE)
            send("Page.navigate", url=path.as_uri())
            receive(lambda event: event.get("method") == "Page.loadEventFired")
            yield Page(send)
        finally:
            process.terminate()
