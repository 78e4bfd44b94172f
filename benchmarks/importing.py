"""`deeptag add` beside the usual PyTorch pipeline, on full-size JPEGs."""

import click

from benchmarks import corpus, pytorch_pipeline
from benchmarks.commands import timed
from deeptag.backbones.registry import BACKBONES, DEFAULT_BACKBONE
from tests.backbones.originals import save_seeded_vgg19


@click.command()
@corpus.with_photos
@click.option("--model", "models", multiple=True, default=list(BACKBONES), type=click.Choice(list(BACKBONES)))
@click.option(
    "--pytorch-count", default=64, show_default=True, help="Photos for each batch size of the pipeline."
)
def main(files, scratch, models, pytorch_count):
    """PHOTOS holds some camera JPEGs. vgg19 runs with seeded weights on both sides."""
    folder = files[0].parent
    save_seeded_vgg19(scratch / "vgg19.safetensors")
    click.echo("photos a second   PyTorch (batch)   deeptag   ratio   peak MB")
    for model in models:
        before, batch = pytorch_pipeline.best_rate(model, files[:pytorch_count])
        # Builds the model, as the first use on a machine does once.
        timed(
            "collections",
            "create",
            "first",
            "--model",
            model,
            data=scratch / f"first-{model}",
            weights_dir=scratch,
        )
        where = {"data": scratch / model, "weights_dir": scratch}
        added = timed("add", "photos", folder, "--model", model, **where)
        assert added.answer["added"] == len(files)
        # On both sides of the import, since a machine's speed drifts.
        after, _ = pytorch_pipeline.best_rate(model, files[: 3 * pytorch_count], [batch])
        theirs = (before + after) / 2
        click.echo(f"{model}: PyTorch did {before:.2f} before and {after:.2f} after", err=True)
        _report(model, theirs, batch, len(files) / added.seconds, max(added.megabytes, default=0))
        if model == DEFAULT_BACKBONE:
            swept = timed("duplicates", "photos", **where)
            _report(
                "  and its sweep",
                theirs,
                batch,
                len(files) / (added.seconds + swept.seconds),
                max(swept.megabytes, default=0),
            )


def _report(name, theirs, batch, ours, megabytes):
    click.echo(
        f"{name:<16}{theirs:>9.2f} ({batch:>2})    {ours:>9.2f} {ours / theirs:>6.2f}x {megabytes:>9.0f}"
    )


if __name__ == "__main__":
    main()
