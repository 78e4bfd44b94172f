"""Timing the `deeptag` command from outside, start-up included."""

import json
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil

from tests.processes import DEEPTAG, environment


@dataclass(frozen=True)
class Timed:
    seconds: float
    answer: dict
    megabytes: list[float]
    """Resident memory of the command and its workers together, each second."""


def timed(*arguments, **settings):
    samples = []
    started = time.perf_counter()
    command = [DEEPTAG, *map(str, arguments), "--json"]
    with psutil.Popen(
        command, env=environment(**settings), stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        while True:
            try:
                output, errors = process.communicate(timeout=1)
                break
            except subprocess.TimeoutExpired:
                with suppress(psutil.Error):
                    family = [process, *process.children(recursive=True)]
                    samples.append(sum(member.memory_info().rss for member in family) / 1e6)
    if process.returncode:
        raise RuntimeError(errors.decode())
    return Timed(time.perf_counter() - started, json.loads(output), samples)
