import numpy as np

from deeptag.client import ApplyRequest, ApplyResult
from tests.classes import KINDS, around, tag, trained
from tests.processes import KEY, run_json


def test_export_takes_the_version_that_the_other_commands_take(
    gateway, client, collection, load, ids, tmp_path
):
    load(around(np.arange(9) % 3))
    for number, kind in enumerate(KINDS):
        tag(client, collection, ids()[number::3], kind)
    trained(client, collection, labels={"facet": "type", "leave_out": ["prang"]})
    newest = trained(client, collection).classifier
    client.result(client.apply_classifier(newest.id, ApplyRequest()), ApplyResult)

    run_json("export", collection, "predictions", tmp_path / "all.csv", url=gateway.url, api_key=KEY)

    assert "prang" in (tmp_path / "all.csv").read_text()
