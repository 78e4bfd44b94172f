"""The work whose results the reads then look at."""

import random

from benchmarks.interfaces.bench import LARGE
from benchmarks.interfaces.growing import NAME, TOWNS, YEARS
from deeptag.client import ClusteringRequest, Labels, TrainingRequest
from deeptag.core.reviews import Verdicts
from deeptag.core.studies import StudyRequest

K = 10
_EXAMPLES = 10_000


def make_all(bench):
    client, known, finished = bench.client, bench.known, bench.finished
    clustering = ClusteringRequest(k=[K])
    study = StudyRequest(models=[client.collection(NAME).models[0].name], elbow_max_k=10)
    early = {"metadata": {"year": {"lt": YEARS.start + len(YEARS) * _EXAMPLES / bench.watch.size}}}
    training = TrainingRequest(name="class", labels=Labels(facet="class"), filter=early)
    bench.make("run_id", "cluster: K = 10", lambda: finished(client.cluster(NAME, clustering)).runs[0].id)
    bench.make("First", "record_verdicts: a pass over every image", lambda: _review(bench, "First"))
    bench.make("Second", "record_verdicts: a second pass", lambda: _review(bench, "Second"), LARGE)
    bench.make(
        "study_id",
        "start_study: K = 3, 4, 10 and an elbow",
        lambda: finished(client.start_study(NAME, study)).study_id,
        LARGE,
    )
    bench.make("map_id", "make_map", lambda: finished(client.make_map(NAME)).map_id, LARGE)
    bench.make("audit", "audit_tags", lambda: finished(client.audit_tags(NAME, "class")).doubtful, LARGE)
    bench.make(
        "classifier_id",
        "train_classifier: on up to 10,000",
        lambda: finished(client.train(NAME, training)).classifier.id,
        LARGE,
    )
    bench.make(
        "applied",
        "apply_classifier",
        lambda: bool(finished(client.apply_classifier(known["classifier_id"]))),
        LARGE,
    )
    bench.make("token", "publish: 100 images", lambda: _publish(bench))
    bench.make("vocabulary", "load_vocabulary: 1,020 concepts", lambda: _load_places(bench))
    known["job_id"] = next(client.jobs(NAME)).id
    known["tag"] = client.image(NAME, 1).tags[0].path


def _review(bench, reviewer):
    """One image in twenty is rejected. Two passes agree on most of those."""
    ids = range(1, bench.watch.size + 1)
    rejected = random.Random(0).sample(ids, len(ids) // 25) + random.Random(reviewer).sample(
        ids, len(ids) // 100
    )
    steps = [{"reject": rejected}, *({"accept_rest_of": cluster} for cluster in range(1, K + 1))]
    for step in steps:
        bench.client.record_verdicts(bench.known["run_id"], Verdicts(reviewer=reviewer, **step))
    return True


def _publish(bench):
    return bench.client.publish(NAME, "A selection", image_ids=list(range(1, 101))).url.split("/")[-2]


def _load_places(bench):
    rows = [f"Region {n}," for n in range(20)] + [f"Town {n},Region {n % 20}" for n in range(TOWNS)]
    file = bench.scratch / "places.csv"
    file.write_text("\n".join(["label,parent", *rows]))
    bench.finished(bench.client.load_vocabulary(NAME, file))
    return file.stem
