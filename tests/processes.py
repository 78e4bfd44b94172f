"""The real `deeptag` command, run as a user would run it."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from deeptag.client import Client

DEEPTAG = Path(sys.executable).with_name("deeptag")
KEY = "a-key-for-tests"


def environment(**settings):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("DEEPTAG_")}
    return inherited | {f"DEEPTAG_{name.upper()}": str(value) for name, value in settings.items()}


def run(*arguments, **settings):
    return subprocess.run(
        [DEEPTAG, *map(str, arguments)],
        env=environment(**settings),
        capture_output=True,
        text=True,
        timeout=600,
    )


def run_json(*arguments, status=0, **settings):
    finished = run(*arguments, "--json", **settings)
    assert finished.returncode == status, finished.stderr
    assert "Traceback" not in finished.stderr
    return json.loads(finished.stdout)


@dataclass
class Server:
    url: str
    process: subprocess.Popen
    announced: dict

    def client(self):
        return Client(self.url, KEY)


@contextmanager
def server(data, *command, **settings):
    arguments = [DEEPTAG, *map(str, command or ["serve"]), "--port", "0", "--data", data, "--json"]
    with subprocess.Popen(
        arguments, env=environment(**{"api_key": KEY} | settings), stdout=subprocess.PIPE
    ) as process:
        try:
            announced = json.loads(process.stdout.readline())
            yield Server(announced["url"], process, announced)
        finally:
            process.terminate()
            process.wait(60)


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value
