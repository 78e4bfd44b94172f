"""Each command's module is imported only when it runs, so that `--help` answers at once."""

import atexit
import difflib
import gc
import importlib
import os
import sys

import click

# Under each heading of the help, name: module, summary.
_SECTIONS = {
    "Start": {
        "explore": ("explore", "Start here: import a folder, and open it in the web app."),
        "add": ("add", "Add images, folders or a .npz of vectors to a collection."),
        "serve": ("serve", "Serve the web app and the REST API."),
    },
    "Search": {
        "search": ("search", "Find the images most like a picture or a phrase."),
        "duplicates": ("duplicates", "Find identical images, copies and other shots."),
        "check": ("duplicates", "Tell whether a collection already holds a photograph."),
        "decide": ("duplicates", "Record a decision about duplicates."),
    },
    "Cluster and review": {
        "cluster": ("cluster", "Group a collection with K-means."),
        "study": ("study", "Compare backbones and values of K on a selection."),
        "runs": ("runs", "List, export, split or merge clustering runs."),
        "review": ("review", "Record an expert's review of a run, and report on it."),
        "suggest-names": ("search", "Suggest names for a run's clusters from the collection's tags."),
        "map": ("maps", "Lay a collection out in two dimensions."),
    },
    "Classify": {
        "train": ("train", "Train and evaluate a classifier."),
        "classify": ("classify", "Classify pictures."),
        "classifiers": ("classifiers", "List, show, apply or delete classifiers."),
        "compare": ("train", "Evaluate several recipes on the same folds."),
        "deepcluster": ("train", "Learn a backbone from a collection without labels."),
    },
    "Images and tags": {
        "collections": ("collections", "List, create, change or delete collections."),
        "images": ("images", "List a collection's images."),
        "image": ("images", "Show, update, fetch or delete one image."),
        "tags": ("images", "List a collection's tags."),
        "retag": ("tagging", "Add or remove tags on many images, or undo that."),
        "boxes": ("tagging", "List, draw or delete boxes on an image."),
        "suggestions": ("suggestions", "Find doubtful and missing tags; accept or dismiss them."),
        "vocabulary": ("vocabulary", "Load a thesaurus; rename or merge tags."),
    },
    "Import and export": {
        "sheet": ("sheet", "Join a spreadsheet's rows to images."),
        "fetch": ("fetch", "Import from URLs, IIIF or Wikimedia Commons."),
        "rescans": ("rescans", "Import a folder or bucket again on a schedule."),
        "export": ("export", "Write images, tags and decisions to a table, or keywords to files."),
        "embed": ("embed", "Write the vectors of some images to a .npz file."),
        "publish": ("publish", "Publish a selection as a IIIF manifest."),
        "changes": ("changes", "List what changed in a collection."),
        "webhooks": ("webhooks", "Tell another system about finished jobs and new duplicates."),
    },
    "Administer": {
        "models": ("models", "List or import backbones, or change a collection's."),
        "jobs": ("jobs", "List, cancel or resume jobs."),
        "keys": ("access", "Issue, list or revoke API keys."),
        "audit": ("access", "Show who changed what."),
        "backup": ("backups", "Copy everything into a folder."),
        "restore": ("backups", "Restore a backup into a new data directory or cluster."),
        "verify": ("backups", "Read back everything that is stored."),
        "reclaim": ("backups", "Free the space of deleted images."),
    },
    "Run on several machines": {
        "service": ("service", "Run one process of a cluster."),
        "migrate": ("service", "Create or upgrade a cluster's database and bucket."),
        "triton-repository": ("triton", "Write Triton's model repository."),
    },
}
COMMANDS = {name: entry for section in _SECTIONS.values() for name, entry in section.items()}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(
            importlib.import_module(f"deeptag.cli.{COMMANDS[cmd_name][0]}"), cmd_name.replace("-", "_")
        )
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for heading, commands in _SECTIONS.items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), summary) for name, (_, summary) in commands.items()])

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        # Click's own suggestion knows only commands that are loaded.
        if args[0] not in COMMANDS and not ctx.resilient_parsing:
            for meant in difflib.get_close_matches(args[0], COMMANDS, 1):
                ctx.fail(f"No such command {args[0]!r}. Did you mean {meant!r}?")
        return super().resolve_command(ctx, args)


@click.group(
    cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="deeptag")
def deeptag() -> None:
    """Search, de-duplicate, cluster and classify photo collections.

    Commands work on a data directory (--data) or through a server (--url), and print JSON with --json.
    """


def main() -> None:
    # This process does little arithmetic, and idle BLAS threads would spin on cores that workers need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    # Start-up makes many objects and frees few; looking for garbage among them, also at exit, is a third of it.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # Or httpx would load its own command line, and with it rich and pygments.
    sys.modules["httpx._main"] = None  # type: ignore[assignment]
    deeptag()
