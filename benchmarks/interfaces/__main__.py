import shutil
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import click

from benchmarks.interfaces import edits, growing, making, outside, reads
from benchmarks.interfaces.bench import LARGE, Bench
from benchmarks.interfaces.growing import NAME
from benchmarks.interfaces.timing import Stopwatch, TooSlow, wait_for_quiet
from tests.processes import KEY, run_json, server

_FOLDER = click.Path(file_okay=False, resolve_path=True, path_type=Path)


@click.command()
@click.argument("real", type=_FOLDER)
@click.option("--sizes", default="1000,100000,1000000", show_default=True, help="Numbers of images.")
@click.option("--mode", type=click.Choice(["embedded", "cluster"]), default="embedded", show_default=True)
@click.option("--keep", type=_FOLDER, help="Keep the collections here, and use those of an earlier run.")
@click.option("--only", metavar="PATTERN", help="Only the rows that this regular expression finds.")
@click.option(
    "--skip", metavar="PATTERN", help="Not the rows that this one finds, unless later ones need them."
)
@click.option(
    "--limit", default=120, show_default=True, help="Seconds for a step. Past it, that size is given up."
)
@click.option("--everything", is_flag=True, help=f"Leave out no step above {LARGE:,} images.")
def main(real, sizes, mode, keep, only, skip, limit, everything):
    """REAL has a folder of photos for each class.

    Times are milliseconds. A read is the median of three, each after an edit: for the administrator / for a key
    that sees no restricted image. Longer work is done once.
    """
    watch, sizes, routes = (
        Stopwatch(only, skip, limit, everything),
        [int(size) for size in sizes.split(",")],
        {},
    )
    photos, spare = growing.sample(real)
    with tempfile.TemporaryDirectory() as name:
        home = keep or Path(name)
        _made_whole(home / "seed", lambda data: growing.import_photos(photos, home / "photos", data))
        for watch.size in sizes:
            folder = home / f"{mode}-{watch.size}"
            with tempfile.TemporaryDirectory() as scratch, suppress(TooSlow):
                _made_whole(folder / "grown", lambda data: _grow(home / "seed", data, watch.size))
                with {"embedded": _embedded, "cluster": _cluster}[mode](watch, folder, Path(scratch)) as url:
                    bench = Bench(watch, url, folder, Path(scratch), spare)
                    routes = bench.routes
                    _time_all(bench, restores=mode == "embedded", deletes=not keep)
            if not keep:
                shutil.rmtree(folder)
    click.echo("\n".join(watch.table(sizes)))
    if not only:
        click.echo(f"\nNot timed, of {len(routes)} routes: {', '.join(watch.untimed(routes))}")


def _time_all(bench, restores, deletes):
    watch, backup = bench.watch, bench.scratch / "backup"
    watch.once("search: the first, with no index yet", lambda: bench.client.search(NAME, image_id=1))
    for stage in (
        making.make_all,
        reads.time_reads,
        outside.time_pages,
        edits.time_single_edits,
        outside.time_commands,
        edits.time_bulk_edits,
    ):
        wait_for_quiet()
        stage(bench)
    if watch.once("deeptag backup", lambda: outside.command(bench.url, "backup", backup), LARGE) and restores:
        watch.once(
            "deeptag restore", lambda: run_json("restore", backup, "--data", bench.scratch / "restored")
        )
    if deletes:
        edits.time_deletions(bench)


def _made_whole(folder, make):
    """Unless it is there. One that was interrupted is begun again."""
    if not folder.exists():
        draft = folder.with_suffix(".draft")
        shutil.rmtree(draft, ignore_errors=True)
        make(draft)
        draft.rename(folder)


def _grow(seed, data, size):
    shutil.copytree(seed, data)
    growing.grow(data, size)


@contextmanager
def _embedded(watch, folder, scratch):
    data = folder / "grown"
    watch.once("deeptag collections: with no server", lambda: run_json("collections", "list", "--data", data))
    with ExitStack() as stack:
        running = watch.regardless("deeptag serve", lambda: stack.enter_context(server(data)))
        try:
            yield running.url
        except TooSlow:
            running.process.kill()
            raise


@contextmanager
def _cluster(watch, folder, scratch):
    from stack.deployment import Stack

    with Stack(folder / "stack", settings={"api_key": KEY, "import_roots": folder.parent}) as stack:
        if not outside.command(stack.url, "collections", "list")["items"]:
            run_json("backup", scratch / "grown", "--data", folder / "grown")
            watch.regardless(
                "deeptag restore: as grown", lambda: outside.command(stack.url, "restore", scratch / "grown")
            )
        yield stack.url


if __name__ == "__main__":
    main()
