import csv
import io
import json

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score, silhouette_score

from deeptag.client import Client, ClusteringRequest, ClusteringResult, ImageChange, NewKey
from deeptag.core.clustering import Derivation
from deeptag.core.errors import Conflict, InvalidInput, NotFound
from deeptag.core.reviews import FolderReview, KeyElement, NotesChange, ReviewScheme, Verdicts
from tests.photos import random_vectors

SIZES = (30, 20, 10)
GROUPS = np.repeat(range(3), SIZES)
VECTORS = 3 * random_vectors(3, seed=1)[GROUPS] + random_vectors(sum(SIZES))
# Nearly halfway to the second group, and yet no farther from its centre than some others.
VECTORS[7] = 0.55 * VECTORS[:30].mean(axis=0) + 0.45 * VECTORS[30:50].mean(axis=0)
VECTORS[8] += 2 * random_vectors(1, seed=2)[0]


@pytest.fixture
def run(client, collection, load):
    load(VECTORS)
    return client.result(client.cluster(collection, ClusteringRequest(k=3)), ClusteringResult).runs[0]


@pytest.fixture
def members(run, ids):
    """The ids of each cluster, from the first."""
    return [part.tolist() for part in np.split(np.array(ids()), np.cumsum(SIZES)[:-1])]


@pytest.fixture
def judge(client, run):
    return lambda **verdicts: client.record_verdicts(run.id, Verdicts(**verdicts))


def outcomes(client, run_id, **options):
    return {member.id: member.outcome for member in client.reviewed_members(run_id, **options)}


def test_rejections_are_counted_over_reviewed_images_only(client, run, members, judge, tmp_path):
    assert run.silhouette == pytest.approx(silhouette_score(VECTORS, GROUPS), abs=1e-4)
    assert next(client.reviewed_members(run.id, 1)).id == members[0][7]
    assert list(client.reviewed_members(run.id, 1, order="central"))[-1].id == members[0][8]
    assert (client.review(run.id).reviewed, client.review(run.id).rejection_rate) == (0, None)

    judge(reject=members[0][:3], reason="depiction", accept_rest_of=1)
    judge(reject=members[1][:2], accept=members[1][2:5])
    judge(clear=members[1][4:5])
    report = client.review(run.id)
    assert (report.reviewed, report.rejected, report.unreviewed, report.rejection_rate) == (34, 5, 26, 5 / 34)
    assert [cluster.rejection_rate for cluster in report.clusters] == [0.1, 0.5, None]
    assert vars(report.cluster_rates) == {"minimum": 0.1, "maximum": 0.5, "mean": 0.3}
    assert report.reasons == {"depiction": 3, "does_not_fit": 2}
    assert set(outcomes(client, run.id, outcome="rejected")) == {*members[0][:3], *members[1][:2]}

    client.export_review(run.id, tmp_path / "review.jsonl", "jsonl")
    rows = [json.loads(line) for line in (tmp_path / "review.jsonl").read_text().splitlines()]
    assert {row["id"]: row["outcome"] for row in rows} == outcomes(client, run.id)
    with pytest.raises(InvalidInput, match="not a member"):
        judge(accept=[members[2][-1] + 10**6])


def test_a_second_pass_is_blind_and_disagreements_wait_to_be_settled(client, run, members, judge):
    judge(reviewer="Malee", reject=members[0][:6], accept_rest_of=1)
    assert set(outcomes(client, run.id, reviewer="Malee", round=2).values()) == {"unreviewed"}
    judge(reviewer="malee ", round=2, reject=members[0][2:7], reason="poor_photo", accept_rest_of=1)

    report = client.review(run.id)
    (agreement,) = report.agreements
    first, second = ([place in rejected for place in range(30)] for rejected in (range(6), range(2, 7)))
    assert (agreement.a.reviewer, agreement.b.reviewer, agreement.images) == ("Malee", "Malee", 30)
    assert agreement.kappa == pytest.approx(cohen_kappa_score(first, second))
    assert (report.accepted, report.rejected, report.disputed) == (23, 4, 3)
    assert client.review(run.id, reviewer="Malee").rejected == 6
    disputed = {one.id: [by.accepted for by in one.judgements] for one in client.disagreements(run.id)}
    assert disputed == {
        members[0][0]: [False, True],
        members[0][1]: [False, True],
        members[0][6]: [True, False],
    }

    judge(reviewer="Team", settle=True, reject=members[0][:2], reason="wrong_tag")
    judge(reviewer="Director", settle=True, accept=[members[0][1], members[0][6]])
    settled = client.review(run.id)
    assert (settled.accepted, settled.rejected, settled.disputed) == (25, 5, 0)
    assert (settled.reasons["wrong_tag"], settled.agreements) == (1, [agreement])


def test_a_cluster_becomes_a_tag_on_its_accepted_images_in_one_undoable_step(
    client, collection, run, members, judge, ids
):
    with pytest.raises(Conflict, match="review it first"):
        client.tag_cluster(run.id, 1, "Stupa")
    client.update_image(collection, members[0][0], ImageChange(add_tags=["Stupa"]))
    judge(accept=members[0][:5], reject=members[0][5:7])
    judge(reviewer="Other", reject=members[0][4:5])
    done = client.tag_cluster(run.id, 1, "Stupa")
    assert (done.edited, ids({"tags": ["Stupa"]})) == (3, members[0][:4])
    assert [[tag.image_count for tag in part.tags] for part in client.run_tags(run.id).clusters] == [
        [4],
        [],
        [],
    ]
    client.undo_tag_edits(collection, done.change)
    assert ids({"tags": ["Stupa"]}) == members[0][:1]


def test_notes_use_the_collections_key_elements(client, collection, run):
    client.describe_cluster(
        run.id, 2, NotesChange(name="เจดีย์ทรงระฆัง", description="Bells", elements={"View": "full"})
    )
    with pytest.raises(InvalidInput, match="view, type, shape, ornament"):
        client.describe_cluster(run.id, 2, NotesChange(elements={"period": "Lanna"}))
    client.set_review_scheme(collection, ReviewScheme(elements=[KeyElement(name="period")]))
    client.describe_cluster(run.id, 2, NotesChange(description=None, elements={"period": "Lanna"}))
    noted = client.review(run.id).clusters[1]
    assert (noted.name, noted.description, noted.elements) == (
        "เจดีย์ทรงระฆัง",
        None,
        {"view": "full", "period": "Lanna"},
    )
    with pytest.raises(NotFound, match="no cluster 4"):
        client.describe_cluster(run.id, 4, NotesChange(name="None"))


def test_a_derived_run_keeps_the_verdicts_that_still_hold(client, run, members, judge):
    def derived(parent, **step):
        (made,) = client.result(client.derive_run(parent.id, Derivation(**step)), ClusteringResult).runs
        return made, [sorted(member.id for member in found.members) for found in client.run(made.id).clusters]

    client.describe_cluster(run.id, 3, NotesChange(name="Prang"))
    judge(reject=members[2][:1], reason="poor_photo")
    judge(reject=members[2][1:2], accept_rest_of=3)
    judge(accept_rest_of=1)
    before = client.run(run.id), outcomes(client, run.id)

    merged, clusters = derived(run, merge=[3, 2])
    assert (clusters, merged.parent_id) == ([members[0], members[1] + members[2]], run.id)
    assert (outcomes(client, merged.id), client.review(merged.id).clusters[1].name) == (before[1], "Prang")
    assert merged.inertia == pytest.approx(
        sum(((part - part.mean(0)) ** 2).sum() for part in np.split(VECTORS, [30])), rel=1e-4
    )

    split, clusters = derived(merged, split={"cluster": 2})
    assert clusters == members
    assert [(one.accepted, one.rejected) for one in client.review(split.id).clusters] == [
        (30, 0),
        (0, 0),
        (0, 1),
    ]

    moved, clusters = derived(run, move={"image_ids": [*members[0][:2], members[2][5]], "to": 3})
    assert clusters == [members[0][2:], members[1], members[0][:2] + members[2]]
    assert [(one.accepted, one.unreviewed) for one in client.review(moved.id).clusters] == [
        (28, 0),
        (0, 20),
        (8, 2),
    ]
    assert (client.run(run.id), outcomes(client, run.id)) == before


def test_the_most_consistent_solution_is_chosen_and_reported(client, http, collection, run, members):
    (lumped,) = client.result(client.cluster(collection, ClusteringRequest(k=1)), ClusteringResult).runs
    group_of = {image_id: f"<b>{place}" for place, cluster in enumerate(members) for image_id in cluster}
    sample = list(client.sample(run.id))
    assert np.bincount([member.cluster for member in sample]).tolist() == [0, 20, 20, 10]
    with pytest.raises(InvalidInput, match="not in the random sample"):
        client.label_sample(run.id, dict.fromkeys(members[0], "all"))
    labels = {member.id: group_of[member.id] for member in sample}
    assert client.label_sample(run.id, dict(list(labels.items())[:-1])).overall is None
    client.label_sample(run.id, labels)
    assert {member.label for member in client.sample(run.id, "Second")} == {None}
    other = {image_id: text.upper() for image_id, text in labels.items()} | dict.fromkeys(
        members[2][:4], "Odd"
    )
    found = client.label_sample(run.id, other, "Second")
    assert [cluster.consistency for cluster in found.clusters] == [1, 1, 0.8]
    assert found.agreements[0].kappa == pytest.approx(
        cohen_kappa_score(list(labels.values()), [other[one].lower() for one in labels])
    )
    client.label_sample(
        lumped.id, {member.id: str(place % 3) for place, member in enumerate(client.sample(lumped.id))}
    )

    comparison = client.comparison(collection, runs=[lumped.id, run.id])
    (difference,) = comparison.differences
    assert (comparison.chosen, difference.a, difference.p_value < 0.001) == (run.id, run.id, True)
    assert client.comparison(collection, runs=[lumped.id]).chosen is None

    client.describe_cluster(run.id, 1, NotesChange(name="=<script>เจดีย์"))
    page = http.get(
        f"/v1/collections/{collection}/comparison/report.html", params={"run": [run.id, lumped.id]}
    ).text
    assert ("=&lt;script&gt;เจดีย์" in page, "<script" in page, "<b>" in page, "http://" in page) == (
        True,
        False,
        False,
        False,
    )
    table = http.get(f"/v1/collections/{collection}/comparison/export.csv", params={"run": run.id}).content
    rows = list(csv.DictReader(io.StringIO(table.decode("utf-8-sig"))))
    assert [(row["name"], row["consistency"]) for row in rows] == [
        ("'=<script>เจดีย์", "1.0"),
        ("", "1.0"),
        ("", "0.8"),
    ]


def test_folders_as_people_leave_them_give_one_review(client, run, members):
    def record(*paths):
        return client.record_folders(run.id, FolderReview(paths=paths))

    a, b, c, d, e, f = members[0][:6]
    kept = [f"Bell-shaped/v__{image_id}.jpg" for image_id in members[1]]
    found = record(
        *(
            f"cluster-01 wide/x__1__{a}.JPG",
            f"cluster-01 wide\\Rejected\\v__{b}.jpg",
            f"Bell-shaped/v__{c}.jpg",
        ),
        *(f"cluster-01 wide/v__{d}.jpg", f"cluster-01 wide/rejected/Poor photo/v__{d} copy.jpg"),
        *(
            f"cluster-01 wide/._v__{e}.jpg",
            f"cluster-01 wide/v__{f}.xmp",
            "manifest.csv",
            "cluster-03/new.png",
            *kept,
        ),
    )
    assert vars(found) == {
        "accepted": 21,
        "rejected": 3,
        "moved": [f"Bell-shaped/v__{c}.jpg"],
        "absent": 36,
        "ignored": ["cluster-03/new.png"],
    }
    assert {one.id: one.reason for one in client.reviewed_members(run.id, outcome="rejected")} == {
        b: "does_not_fit",
        c: "does_not_fit",
        d: "poor_photo",
    }
    for paths, cause in (
        ([f"cluster-01/maybe/v__{a}.jpg"], "unclear whether it was accepted"),
        ([f"cluster-01/v__{a}.jpg", f"misfits/v__{b}.jpg"], "the folder 'misfits'"),
        ([f"cluster-01/v__{a}.jpg", f"cluster-01 unsure/v__{b}.jpg"], "the folder 'cluster-01 unsure'"),
        ([f"cluster-01_rejected/v__{a}.jpg"], "unclear whether the images in the folder"),
        ([f"cluster-02/v__{a}.jpg"], "is this an export of run"),
        (["cluster-01/a.jpg"], "none of the files"),
    ):
        with pytest.raises(InvalidInput, match=cause):
            record(*paths)
    assert client.review(run.id).reviewed == 24


def test_a_runs_export_is_found_inside_other_folders_and_beside_other_runs(client, run, members):
    def record(paths, **runs):
        manifests = {f"all/{name}/manifest.csv": f"run;model\r\n{run_id};m" for name, run_id in runs.items()}
        found = client.record_folders(run.id, FolderReview(paths=paths, manifests=manifests))
        return found.accepted, found.rejected

    a, b, c = members[0][:3]
    ours = [
        f"all/x/cluster-01/v__{a}.jpg",
        f"all/x/cluster-01/v__{b}.jpg",
        f"all/x/cluster-01/rejected/v__{c}.jpg",
    ]
    theirs = [f"all/y/cluster-02/v__{a}.jpg", f"all/y/cluster-01/rejected/v__{b}.jpg"]
    assert record(ours) == record(ours + theirs, x=run.id, y=run.id + 1) == (2, 1)
    with pytest.raises(InvalidInput, match=f"folders of run {run.id + 1}, not"):
        record(ours, x=run.id + 1)
    with pytest.raises(InvalidInput, match="both 'all/x' and 'all/y'"):
        record(ours + theirs, x=run.id, y=run.id)


def test_moving_an_image_revives_no_rejection_that_was_overruled_or_disputed(client, run, members, judge):
    overruled, disputed, agreed = members[0][:3]
    judge(reject=[overruled, disputed, agreed], reason="depiction")
    judge(reviewer="Other", accept=[overruled, disputed])
    judge(settle=True, accept=[overruled])
    step = Derivation(move={"image_ids": [overruled, disputed, agreed], "to": 2})
    (made,) = client.result(client.derive_run(run.id, step), ClusteringResult).runs
    assert [one.id for one in client.reviewed_members(made.id, outcome="rejected")] == [agreed]


def test_a_restricted_image_leaves_every_count_of_a_review(gateway, client, collection, run, members, judge):
    holder = Client(gateway.url, client.issue_key(NewKey(holder="Student", role="curate")).key)
    secret = members[2][0]
    judge(reject=[secret], accept_rest_of=3)
    judge(reviewer="Other", accept_rest_of=3)
    client.update_image(collection, secret, ImageChange(restricted=True))

    seen = holder.review(run.id)
    assert (seen.run.sizes, seen.size, seen.disputed, seen.agreements[0].images) == ([30, 20, 9], 59, 0, 9)
    assert next(holder.jobs(collection)).result.runs[0].sizes == [30, 20, 9]
    assert secret not in [one.id for one in (*holder.sample(run.id), *holder.reviewed_members(run.id))]
    with pytest.raises(InvalidInput, match="not a member"):
        holder.record_verdicts(run.id, Verdicts(accept=[secret]))
    (merged,) = holder.result(holder.derive_run(run.id, Derivation(merge=[2, 3])), ClusteringResult).runs
    assert (merged.sizes, client.review(merged.id).run.sizes, client.review(merged.id).disputed) == (
        [30, 29],
        [30, 30],
        1,
    )
