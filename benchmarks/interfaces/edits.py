"""The calls that change something, through the Python client."""

import itertools
from functools import partial

from benchmarks.interfaces.bench import LARGE, fresh
from benchmarks.interfaces.growing import MOST_SWEPT, NAME, PHOTOS
from deeptag.client import Box, CollectionChange, ImageChange, QueueRequest
from deeptag.core.clustering import Derivation, Split
from deeptag.core.ingestion import OfferedFile
from deeptag.core.reviews import FolderReview, NotesChange, Verdicts


def time_single_edits(bench):
    client, repeated, run = bench.client, bench.watch.repeated, bench.known["run_id"]
    photos, added = iter(bench.spare_photos), []
    sampled = next(client.sample(run)).id
    offered = [OfferedFile(source=f"{number}.jpg", stamp="1") for number in range(100)]
    box = Box(1, 1, 8, 8)
    region = client.add_region(NAME, 3, box).id
    calls = {
        "update_image": lambda: client.update_image(NAME, 3, ImageChange(add_tags=[fresh("Tag")])),
        "retag_images: 100": lambda: client.retag(NAME, {"ids": list(range(4, 104))}, add=[fresh("Tag")]),
        "add_region": lambda: client.add_region(NAME, 3, box, ["Detail"]),
        "replace_region": lambda: client.replace_region(NAME, 3, region, box, [fresh("Tag")]),
        "record_verdicts: one": lambda: client.record_verdicts(run, Verdicts(reviewer="First", reject=[3])),
        "describe_cluster": lambda: client.describe_cluster(run, 1, NotesChange(name=fresh("Name"))),
        "label_sample": lambda: client.label_sample(run, {sampled: fresh("Label")}),
        "update_collection": lambda: client.update_collection(NAME, CollectionChange()),
        "prefer_copy": lambda: client.prefer_copy(NAME, PHOTOS + 1),
        "withdraw_preference": lambda: client.withdraw_preference(NAME, PHOTOS + 1),
        "purge_earlier_originals": lambda: client.purge_earlier_originals(NAME, 3),
        "search: by a stored image": lambda: client.search(NAME, image_id=3),
        "search_by_upload": lambda: client.search(NAME, file=bench.spare_photos[-1]),
        "find_known_sources: 100": lambda: client.known_sources(NAME, offered),
        "upload_image": lambda: added.append(client.upload(NAME, next(photos)).id),
    }
    for name, call in calls.items():
        repeated(name, call)
    bench.watch.once("delete_region", lambda: client.delete_region(NAME, 3, region))
    if batch := bench.watch.once(
        "upload_images: 10", lambda: client.upload_batch(NAME, bench.spare_photos[10:20])
    ):
        added += [image.id for image in batch.items]
    _duplicates(bench)
    _classifying(bench)
    if added:
        repeated("delete_image", lambda: client.delete_image(NAME, added.pop()))


def _duplicates(bench):
    client, watch = bench.client, bench.watch
    verdicts = itertools.cycle(["same", "not_duplicate", None])

    def decide():
        client.decide_duplicate(NAME, PHOTOS + 1, PHOTOS + 2, next(verdicts))

    def next_pairs():
        bench.connections[0].send("GET", f"/v1/collections/{NAME}/duplicates", decision="undecided")

    watch.repeated("decide_duplicate", decide)
    watch.repeated("list_duplicate_pairs: after a decision", next_pairs, before=decide, up_to=LARGE)
    for what in ("the uploads", "nothing new"):
        bench.job(f"sweep_for_duplicates: {what}", lambda: client.sweep_duplicates(NAME), MOST_SWEPT)
    watch.repeated(
        "check_for_duplicates",
        lambda: client.check_duplicates(NAME, bench.spare_photos[-1]),
        up_to=MOST_SWEPT,
    )


def _classifying(bench):
    if "applied" not in bench.known:
        return
    client, repeated, classifier = bench.client, bench.watch.repeated, bench.known["classifier_id"]
    waiting = [one.id for one in itertools.islice(client.suggestions(NAME), 3)]
    queue = QueueRequest(classifier_id=classifier)
    repeated("decide_suggestions", lambda: client.decide_suggestions(NAME, dismiss=[waiting.pop()]))
    repeated("classify_image", lambda: client.classify(classifier, image_id=3))
    repeated("classify_image: with its nearest", lambda: client.classify(classifier, image_id=3, nearest=5))
    repeated("classify_upload", lambda: client.classify(classifier, file=bench.spare_photos[-1]))
    repeated("get_labelling_queue", lambda: client.labelling_queue(NAME, queue), before=bench.edit_something)


def time_bulk_edits(bench):
    client, once, run = bench.client, bench.watch.once, bench.known["run_id"]

    def undone(name, call, up_to=None):
        if made := once(name, call, up_to):
            undoing = f"undo_tag_edits: of {name.partition(':')[0]}"
            bench.watch.regardless(undoing, lambda: client.undo_tag_edits(NAME, made.change))

    undone("retag_images: all", lambda: client.retag(NAME, {}, add=[fresh("Tag")]))
    undone("tag_cluster", lambda: client.tag_cluster(run, 1, fresh("Tag")), LARGE)
    undone(
        "rename_tags: a class", lambda: client.rename_tags(NAME, [bench.known["tag"]], fresh("Tag")), LARGE
    )
    bench.job("derive_run: a merge", lambda: client.derive_run(run, Derivation(merge=[1, 2])), LARGE)
    bench.job(
        "derive_run: a split", lambda: client.derive_run(run, Derivation(split=Split(cluster=1))), LARGE
    )
    if bench.watch.wants(name := "record_folders: every image", LARGE):
        paths = [f"cluster-{one.cluster}/a__{one.id}.jpg" for one in client.members(run)]
        once(name, lambda: client.record_folders(run, FolderReview(reviewer="First", round=2, paths=paths)))
    if bench.watch.wants(name := "import_sheet: a row for each image", LARGE):
        sheet = _sheet(bench)
        bench.job(name, lambda: client.import_sheet(NAME, sheet))
    once("Client.images: all", lambda: sum(1 for _ in client.images(NAME)), LARGE)
    bench.job("verify_collection", lambda: client.verify(NAME), LARGE)
    once("reclaim_space", client.reclaim)


def time_deletions(bench):
    client, known, once = bench.client, bench.known, bench.watch.once
    once(
        "withdraw_publication", partial(client.withdraw_publication, NAME, next(client.publications(NAME)).id)
    )
    once("delete_vocabulary", lambda: client.delete_vocabulary(NAME, known["vocabulary"]))
    once("delete_map", lambda: client.delete_map(known["map_id"]), LARGE)
    once("delete_classifier", lambda: client.delete_classifier(known["classifier_id"]), LARGE)
    once("delete_collection", lambda: client.delete_collection(NAME), LARGE)


def _sheet(bench):
    """It gives each grown image a tag and a value."""
    batch = fresh("Batch")
    rows = (f"INV.{n},{batch}|{n % 50},{batch} {n % 500}" for n in range(PHOTOS + 1, bench.watch.size + 1))
    file = bench.scratch / "sheet.csv"
    file.write_text("\n".join(["external_id,tags,shelf", *rows]))
    return file
