import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import checks

from deeptag.client import ClusteringRequest, ClusteringResult
from tests.photos import save_photos
from tests.processes import KEY

# These would pull the ground from under the others.
LEFT_OUT = ["delete_collection", "delete_image"]
# These would download models, or keep the workers busy for minutes.
COSTLY = ["import_model", "start_study", "run_deepcluster"]
# Generated URLs would make the server look up, and call, hosts that are not the tests' own.
CALLING_OUT = [
    "import_urls",
    "import_iiif",
    "import_iiif_file",
    "import_commons",
    "import_sheet",
    "add_webhook",
]
CHECKS = [checks.not_a_server_error, checks.status_code_conformance, checks.response_schema_conformance]
EXAMPLES = 3


@pytest.fixture(scope="module")
def api(gateway, http):
    return schemathesis.openapi.from_dict(http.get("/openapi.json").json())


@pytest.fixture(scope="module")
def real_ids(client, tmp_path_factory):
    name = client.create_collection("generated requests").name
    images = client.upload_batch(name, save_photos(tmp_path_factory.mktemp("photos"), 3)).items
    job = client.cluster(name, ClusteringRequest(k=2))
    return {
        "name": name,
        "image_id": images[0].id,
        "job_id": job.id,
        "run_id": client.result(job, ClusteringResult).runs[0].id,
    }


def test_no_request_gets_a_500_or_an_undocumented_answer(api, gateway, real_ids, mode):
    # A malformed request never gets past the gateway, which is the same in both modes.
    kinds = [schemathesis.GenerationMode.POSITIVE] if mode == "cluster" else schemathesis.GenerationMode
    operations = [
        found.ok() for found in api.exclude(operation_id=LEFT_OUT + COSTLY + CALLING_OUT).get_all_operations()
    ]
    assert len(operations) > 120
    statuses = set()
    for operation in operations:

        @settings(
            max_examples=EXAMPLES,
            derandomize=True,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(st.one_of(*(operation.as_strategy(generation_mode=kind) for kind in kinds)))
        def send(case):
            # Made-up ids would all end in 404, before the code worth testing.
            case.path_parameters = {
                name: real_ids.get(name, value) for name, value in case.path_parameters.items()
            }
            answer = case.call(base_url=gateway.url, headers={"Authorization": f"Bearer {KEY}"})
            case.validate_response(answer, checks=CHECKS)
            statuses.add(answer.status_code)

        send()
    assert {200, 201, 202, 422} <= statuses
