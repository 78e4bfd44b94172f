"""What the search benchmarks share: their argument, and loading and timing."""

import json
import statistics
import tempfile
import time
from pathlib import Path

import click
import numpy as np


def _real_vectors(context, parameter, path):
    if path.is_dir():
        from tests.processes import run

        with tempfile.TemporaryDirectory() as scratch:
            file, model = Path(scratch, "real.npz"), context.params["model"]
            run("embed", path, "--model", model, "--out", file, data=Path(scratch, "data")).check_returncode()
            return np.load(file)["vectors"]
    return np.load(path)["vectors"]


def with_real_vectors(command):
    """REAL is a folder of at least 1,000 photos, or a .npz that `deeptag embed` wrote of them."""
    model = click.option("--model", default="dinov2-small", show_default=True, is_eager=True)
    real = click.argument("real", type=click.Path(exists=True, path_type=Path), callback=_real_vectors)
    return model(real(command))


def save_numbered(path, vectors, first=0):
    np.savez(path, vectors=vectors, filenames=[f"{row}.jpg" for row in range(first, first + len(vectors))])
    return path


def row_of(filename):
    return int(filename.removesuffix(".jpg"))


def timed_calls(call, arguments):
    """The answers, and figures for their times. One at a time, after a few to warm up."""
    for argument in arguments[:5]:
        call(argument)
    answers, taken = [], []
    for argument in arguments:
        started = time.perf_counter()
        answers.append(call(argument))
        taken.append(1000 * (time.perf_counter() - started))
    return answers, {
        "median ms": round(statistics.median(taken), 2),
        "p99 ms": round(float(np.quantile(taken, 0.99)), 2),
        "a second": round(1000 / statistics.mean(taken)),
    }


def report(what, **figures):
    click.echo(f"{what}: {json.dumps(figures)}")
