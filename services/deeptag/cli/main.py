"""Each command's module is imported only when it runs, so that `--help` answers at once."""

import atexit
import gc
import importlib
import os

import click

# Name: module, summary. In the order in which a new user needs them.
COMMANDS = {
    "explore": ("explore", "Import a folder, cluster it, find its duplicates and serve it."),
    "add": ("add", "Add images, folders or a .npz of vectors to a collection."),
    "search": ("search", "Find the images most like a picture or a phrase."),
    "cluster": ("cluster", "Group a collection with K-means."),
    "duplicates": ("duplicates", "Find identical images, copies and other shots."),
    "check": ("duplicates", "Tell whether a collection already holds a photograph."),
    "decide": ("duplicates", "Record a decision about duplicates."),
    "study": ("study", "Compare backbones and values of K on a selection."),
    "review": ("review", "Record an expert's review of a run, and report on it."),
    "suggest-names": ("search", "Suggest names for a run's clusters from the collection's tags."),
    "suggestions": ("suggestions", "Find doubtful and missing tags; accept or dismiss them."),
    "map": ("maps", "Lay a collection out in two dimensions."),
    "train": ("train", "Train and evaluate a classifier."),
    "compare": ("train", "Evaluate several recipes on the same folds."),
    "deepcluster": ("train", "Learn a backbone from a collection without labels."),
    "classify": ("classify", "Classify pictures."),
    "classifiers": ("classifiers", "List, show, apply or delete classifiers."),
    "sheet": ("sheet", "Join a spreadsheet's rows to images."),
    "fetch": ("fetch", "Import from URLs, IIIF or Wikimedia Commons."),
    "vocabulary": ("vocabulary", "Load a thesaurus; rename or merge tags."),
    "export": ("export", "Write images, tags and decisions to a table, or keywords to files."),
    "publish": ("publish", "Publish a selection as a IIIF manifest."),
    "changes": ("changes", "List what changed in a collection."),
    "webhooks": ("webhooks", "Tell another system about finished jobs and new duplicates."),
    "rescans": ("rescans", "Import a folder or bucket again on a schedule."),
    "serve": ("serve", "Serve the web app and the REST API."),
    "images": ("images", "List a collection's images."),
    "image": ("images", "Show, update, fetch or delete one image."),
    "tags": ("images", "List a collection's tags."),
    "retag": ("tagging", "Add or remove tags on many images, or undo that."),
    "boxes": ("tagging", "List, draw or delete boxes on an image."),
    "embed": ("embed", "Write the vectors of some images to a .npz file."),
    "runs": ("cluster", "List, export, split or merge clustering runs."),
    "collections": ("collections", "List, create, change or delete collections."),
    "models": ("collections", "List or import backbones, or change a collection's."),
    "jobs": ("jobs", "List, cancel or resume jobs."),
    "keys": ("access", "Issue, list or revoke API keys."),
    "audit": ("access", "Show who changed what."),
    "backup": ("backups", "Copy everything into a folder."),
    "restore": ("backups", "Restore a backup into a new data directory or cluster."),
    "verify": ("backups", "Read back everything that is stored."),
    "reclaim": ("backups", "Free the space of deleted images."),
    "service": ("service", "Run one process of a cluster."),
    "migrate": ("service", "Create or upgrade a cluster's database and bucket."),
    "triton-repository": ("triton", "Write Triton's model repository."),
}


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
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])


@click.group(
    cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="deeptag")
def deeptag() -> None:
    """Search, de-duplicate and cluster photo collections.

    Every command works on a data directory (--data) or through a gateway (--url), and prints JSON with --json.
    """


def main() -> None:
    # This process does little arithmetic, and idle BLAS threads would spin on cores that workers need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    # Start-up makes many objects and frees few; looking for garbage among them, also at exit, is a third of it.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    deeptag()
