"""How long single calls take on an embedded server, idle and during an import."""

import itertools
import statistics
import subprocess
import time

import click

from benchmarks import corpus
from benchmarks.commands import timed
from deeptag.client import ImportResult, SweepResult
from tests.photos import random_vectors, save_vectors
from tests.processes import DEEPTAG, server


def milliseconds(call, times):
    """The median and the slowest, after one call to warm up."""
    call()
    taken = []
    for _ in range(times):
        started = time.perf_counter()
        call()
        taken.append(1000 * (time.perf_counter() - started))
    return statistics.median(taken), max(taken)


def calls_on(client, queries):
    files, vectors = itertools.cycle(queries), itertools.cycle(random_vectors(50, seed=1))
    image_id = next(client.images("photos")).id
    return {
        "search 10,000 by vector": lambda: client.search("vectors", vector=next(vectors)),
        "search by stored image": lambda: client.search("photos", image_id=image_id),
        "thumbnail": lambda: client.thumbnail("photos", image_id),
        "search by upload": lambda: client.search("photos", file=next(files)),
        "the same, verified": lambda: client.search("photos", file=next(files), verify=True),
        "duplicate check": lambda: client.check_duplicates("photos", next(files)),
    }


@click.command()
@corpus.with_photos
def main(files, scratch):
    """PHOTOS holds some camera JPEGs."""
    folder = files[0].parent
    with server(scratch / "data", import_roots=folder) as running, running.client() as client:
        for name in ("photos", "vectors", "arriving"):
            client.create_collection(name)
        client.result(
            client.load_vectors("vectors", save_vectors(scratch / "v.npz", random_vectors(10_000))),
            ImportResult,
        )
        client.result(client.import_folders("photos", files[:76]), ImportResult)
        client.result(client.sweep_duplicates("photos"), SweepResult)
        calls = calls_on(client, files[-11:])
        idle = {name: milliseconds(call, 10) for name, call in calls.items()}
        job = client.import_folders("arriving", [folder])
        while not client.job(job.id).done:
            time.sleep(0.1)
        busy = {name: milliseconds(call, 10) for name, call in calls.items()}
        assert not client.job(job.id).finished, "the import ended before the last measurement"
        client.wait(client.cancel_job(job.id))
    click.echo("ms: median, slowest            idle   during an import")
    for name in calls:
        click.echo(
            f"{name:<24}{idle[name][0]:>7.1f}{idle[name][1]:>7.1f}{busy[name][0]:>9.1f}{busy[name][1]:>7.1f}"
        )
    helping, _ = milliseconds(lambda: subprocess.run([DEEPTAG, "--help"], capture_output=True, check=True), 5)
    alone, _ = milliseconds(lambda: timed("collections", "list", data=scratch / "data"), 3)
    click.echo(f"deeptag --help: {helping:.0f} ms; a command that starts its own gateway: {alone:.0f} ms")


if __name__ == "__main__":
    main()
