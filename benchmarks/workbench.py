"""How well wrong tags are flagged, and how early a cluster's misfits are shown, on photos whose classes are known."""

import json
import random
import tempfile
from collections import Counter
from pathlib import Path

import click

from deeptag.client import ClusteringRequest, ClusteringResult, ImportResult, TagSpec
from deeptag.core.tagging import TagAuditResult
from tests.processes import server

NAME, FACET = "c", "class"
SWAPPED_SHARE = WITHHELD_SHARE = 0.1


def audited(client, labels, facet):
    for label in set(labels.values()):
        ids = [image_id for image_id, given in labels.items() if given == label]
        client.retag(NAME, {"ids": ids}, add=[TagSpec(path=label, facet=facet)])
    client.result(client.audit_tags(NAME, facet), TagAuditResult)
    return [one for one in client.suggestions(NAME) if one.tag.facet == facet]


def swapped_tags(client, truth, seed):
    chance, classes = random.Random(seed), sorted(set(truth.values()))
    swapped = set(chance.sample(sorted(truth), round(SWAPPED_SHARE * len(truth))))
    wrong = {
        one: chance.choice([other for other in classes if other != truth[one]]) for one in sorted(swapped)
    }
    flags = [one for one in audited(client, truth | wrong, f"swapped {seed}") if one.action == "remove"]
    replacements = [
        one.instead.path == truth[one.image.id] for one in flags if one.instead and one.image.id in swapped
    ]
    return {
        "flags": len(flags),
        "swaps among the first tenth of the images": len(
            swapped & {one.image.id for one in flags[: len(swapped)]}
        )
        / len(swapped),
        "swaps flagged at all": len(swapped & {one.image.id for one in flags}) / len(swapped),
        "right replacements": sum(replacements) / len(replacements),
    }


def withheld_tags(client, truth, seed):
    withheld = set(random.Random(seed).sample(sorted(truth), round(WITHHELD_SHARE * len(truth))))
    kept = {image_id: label for image_id, label in truth.items() if image_id not in withheld}
    offers = [one for one in audited(client, kept, f"withheld {seed}") if one.action == "add"]
    right = sum(one.tag.path == truth[one.image.id] for one in offers)
    return {"withheld tags suggested": right / len(withheld), "right suggestions": right / len(offers)}


def misfits_first(client, truth, run):
    """A misfit is an image that is not of its cluster's commonest class."""
    early = misfits = 0
    for cluster in range(1, run.k + 1):
        labels = [truth[member.id] for member in client.reviewed_members(run.id, cluster)]
        ((commonest, count),) = Counter(labels).most_common(1)
        misfits += len(labels) - count
        early += sum(label != commonest for label in labels[: len(labels) // 5])
    return {
        "K": run.k,
        "misfits": misfits / len(truth),
        "the first fifth's share of them, over a fifth": 5 * early / misfits,
    }


def show(figures):
    click.echo(json.dumps({name: round(value, 3) for name, value in figures.items()}))


@click.command()
@click.argument("classes", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.option(
    "--data", type=click.Path(path_type=Path), help="A scratch data directory that already holds them."
)
def main(classes, data):
    """CLASSES has a folder of images for each class."""
    with tempfile.TemporaryDirectory() as scratch, server(data or scratch, import_roots=classes) as running:
        client = running.client()
        if not data:
            client.create_collection(NAME)
        client.result(client.import_folders(NAME, [classes], label_folders=FACET), ImportResult)
        truth = {
            image.id: tag.path for image in client.images(NAME) for tag in image.tags if tag.facet == FACET
        }
        for seed in (1, 2, 3):
            show(swapped_tags(client, truth, seed))
        show(withheld_tags(client, truth, 4))
        count = len(set(truth.values()))
        for run in client.result(
            client.cluster(NAME, ClusteringRequest(k=[4, count, 2 * count])), ClusteringResult
        ).runs:
            show(misfits_first(client, truth, run))


if __name__ == "__main__":
    main()
