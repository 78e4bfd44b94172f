"""Random uploads, edits, deletions, reclaiming and kills, checked against a dictionary and brute force."""

import uuid
from dataclasses import dataclass, field

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from deeptag.client import ImageChange
from tests.faults.deployments import MODEL
from tests.faults.traffic import patiently, save_pictures
from tests.photos import cosines

PICTURES = st.integers(0, 4)
NAMES = st.sampled_from("abcd")
TAGS = st.sampled_from(["Stupa", "Mural"])
KILLS = 2


@dataclass
class Expected:
    id: int
    pictures: list[int]
    tags: set[str] = field(default_factory=set)


class History(RuleBasedStateMachine):
    def __init__(self, deployment, client, files, vectors, kills):
        super().__init__()
        self.deployment, self.client, self.files, self.vectors, self.kills = (
            deployment,
            client,
            files,
            vectors,
            kills,
        )
        self.name = patiently(lambda: client.create_collection(uuid.uuid4().hex, [MODEL])).name
        self.images = {}
        self.highest_id = 0
        self.killed = False

    def teardown(self):
        self.client.delete_collection(self.name)

    def _one(self, data):
        return data.draw(st.sampled_from(sorted(self.images)))

    @rule(files=st.lists(st.tuples(NAMES, PICTURES), min_size=1, max_size=3))
    def upload(self, files):
        for name, picture in files:
            self._upload(name, picture)

    def _upload(self, name, picture):
        made = patiently(lambda: self.client.upload(self.name, self.files[picture], external_id=name))
        if name not in self.images:
            assert (made.outcome, made.id > self.highest_id) == ("added", True)
            self.images[name], self.highest_id = Expected(made.id, [picture]), made.id
        elif self.images[name].pictures[-1] != picture:
            assert made.outcome == "replaced"
            self.images[name].pictures.append(picture)
        else:
            assert made.outcome == "unchanged"

    @precondition(lambda self: self.images)
    @rule(data=st.data())
    def delete(self, data):
        self.client.delete_image(self.name, self.images.pop(self._one(data)).id)

    @precondition(lambda self: self.images)
    @rule(data=st.data(), tags=st.sets(TAGS))
    def tag(self, data, tags):
        image = self.images[self._one(data)]
        image.tags = tags
        self.client.update_image(self.name, image.id, ImageChange(tags=sorted(tags)))

    @precondition(lambda self: self.images)
    @rule()
    def reclaim(self):
        self.deployment.let_the_grace_period_pass()
        self.client.reclaim()
        self._check_originals()

    @precondition(lambda self: len(self.images) > 1 and not self.killed)
    @rule()
    def kill_and_restart(self):
        self.killed = True
        # Restarts are the cost of this test, so they are rationed.
        if len(self.kills) < KILLS:
            self.kills.append(part := ("search", "gateway")[len(self.kills) % 2])
            self.deployment.kill(part)
            self.deployment.start(part)
        self._check_originals()

    def _check_originals(self):
        copy = self.files[0].with_name("copy")
        for image in self.images.values():
            for version, picture in enumerate(image.pictures, 1):
                self.client.download_original(self.name, image.id, copy, version)
                assert copy.read_bytes() == self.files[picture].read_bytes()

    @invariant()
    def the_list_agrees(self):
        assert {
            image.external_id: (image.id, image.version, {tag.name for tag in image.tags})
            for image in self.client.images(self.name)
        } == {name: (image.id, len(image.pictures), image.tags) for name, image in self.images.items()}

    @invariant()
    def searches_agree(self):
        for tags in (set(), {"Stupa"}):
            assert self._scores(tags) == {
                image.id: pytest.approx(cosines(self.vectors[image.pictures[-1]], self.vectors[0]), abs=1e-4)
                for image in self.images.values()
                if tags <= image.tags
            }

    def _scores(self, tags):
        query = {"vector": self.vectors[0], "filter": {"tags": sorted(tags)}}
        return {hit.id: hit.score for hit in patiently(lambda: self.client.search(self.name, **query)).hits}


def test_any_history_agrees_with_the_model(deployment, client, tmp_path):
    files = save_pictures(tmp_path, 5)
    vectors = [item.vector for item in patiently(lambda: client.embed(files, MODEL)).items]
    kills = []
    run_state_machine_as_test(
        lambda: History(deployment, client, files, vectors, kills),
        settings=settings(
            max_examples=4,
            stateful_step_count=14,
            derandomize=True,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )
    assert len(kills) == KILLS
