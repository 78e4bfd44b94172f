import json

import httpx

from deeptag.client import NewKey
from tests.processes import KEY, eventually, server


def test_a_key_that_asks_too_fast_is_told_to_wait_and_others_go_on(tmp_path, capfd):
    with (
        server(tmp_path, requests_per_second=2, log_level="info") as running,
        httpx.Client(trust_env=False) as http,
    ):
        hasty = running.client().issue_key(NewKey(holder="Hasty", role="read")).key

        def ask(key):
            return http.get(f"{running.url}/v1/models", headers={"Authorization": f"Bearer {key}"})

        answers = [ask(hasty) for _ in range(60)]
        assert [answer.status_code for answer in answers[:9]] == [200] * 9
        assert {answer.headers["retry-after"] for answer in answers if answer.status_code == 429} == {"1"}
        assert ask(KEY).status_code == 200
        eventually(lambda: ask(hasty).status_code == 200)

    log = capfd.readouterr().err
    assert hasty not in log
    assert KEY not in log
    lines = {
        line.get("request_id"): line
        for line in map(json.loads, filter(lambda line: line.startswith("{"), log.splitlines()))
    }
    first = lines[answers[0].headers["x-request-id"]]
    assert (first["message"], first["status"], first["holder"]) == ("GET /v1/models", 200, "Hasty")
