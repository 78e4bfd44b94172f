import re

import httpx
import pytest
from openapi_spec_validator import validate

from tests.photos import random_vectors
from tests.processes import eventually


@pytest.fixture(scope="module")
def document(http):
    return http.get("/openapi.json").json()


def operations(document):
    return [
        (method, path, operation)
        for path, item in document["paths"].items()
        for method, operation in item.items()
    ]


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer"}])
def test_every_route_under_v1_needs_a_key(gateway, document, headers):
    routes = [(method, path) for method, path, _ in operations(document) if path.startswith("/v1")]
    assert len(routes) > 30
    with httpx.Client(base_url=gateway.url, headers=headers, trust_env=False) as stranger:
        for method, path in [*routes, ("get", "/v1/unknown")]:
            answer = stranger.request(method, re.sub(r"\{\w+\}", "1", path))
            assert (path, answer.status_code, answer.headers["www-authenticate"]) == (path, 401, "Bearer")
        assert [stranger.get(path).status_code for path in ("/healthz", "/readyz", "/metrics", "/docs")] == [
            200
        ] * 4


def test_the_openapi_document_is_valid_and_complete(document):
    validate(document)
    for _, path, operation in operations(document):
        assert operation["description"], path
        assert ("security" in operation) == path.startswith("/v1")
        if path.startswith("/v1"):
            assert list(operation["responses"]["422"]["content"]) == ["application/problem+json"]
        if body := operation.get("requestBody", {}).get("content", {}).get("application/json"):
            assert has_example(document, body["schema"]), path


def has_example(document, schema):
    if "$ref" in schema:
        schema = document["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
    inner = [
        *schema.get("properties", {}).values(),
        *schema.get("anyOf", []),
        *filter(None, [schema.get("items")]),
    ]
    return "examples" in schema or any(has_example(document, part) for part in inner)


def test_the_reference_page_loads_nothing_from_outside(http):
    addresses = re.findall(r'(?:src|href)="(?!data:)([^"]+)"', http.get("/docs").text)
    assert len(addresses) == 3
    assert all("//" not in address and http.get(f"/{address}").status_code == 200 for address in addresses)


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "cause"),
    [
        ("GET", "/v1/collections/absent", None, 404, "absent"),
        ("GET", "/v1/jobs/999999999", None, 404, "no job"),
        ("GET", f"/v1/runs/{10**30}", None, 404, "run_id"),
        ("GET", "{}/images?tags=Stupa", None, 422, "tags: no such parameter"),
        ("POST", "/v1/collections", '{"name": "a",}', 422, "trailing comma at line 1 column 14"),
        ("POST", "/v1/collections", "", 422, "must be a JSON object"),
        ("POST", "{}/search", '{"image_id": 1, "filter": {"metadata": {"a": {"b": 1}}}}', 422, "'a.b'"),
        ("PUT", "/v1/collections", None, 405, "Not Allowed"),
        ("GET", "/v1/collections?cursor=x", None, 422, "cursor"),
        ("GET", "{}/images?filter=[", None, 422, "not JSON"),
        ("POST", "/v1/collections", "{", 422, "JSON"),
        ("POST", "/v1/collections", '{"name": "\\ud800"}', 422, "escape at line 1"),
        ("POST", "/v1/collections", '\ufeff{"name": ""}', 422, "name: "),
        ("POST", "/v1/collections", "[" * 100_000, 422, "recursion limit"),
        ("POST", "{}/search", '{"text": "stupa"}', 422, "text"),
        ("POST", "{}/search", '{"vector": [NaN]}', 422, "finite"),
        ("PATCH", "{}/images/1", '{"metadata": {"a": ' + "[" * 20 + "]" * 20 + "}}", 422, "nested"),
        ("PATCH", "{}/images/1", '{"metadata": {"a": "\\ud800"}}', 422, "escape at line 1"),
        ("PATCH", "{}/images/1", '{"tags": [" | "]}', 422, "blank"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_errors_are_problem_documents(http, collection, method, path, body, status, cause):
    url = path.format(f"/v1/collections/{collection}")
    answer = http.request(method, url, content=body, headers={"Content-Type": "application/json"})
    assert (answer.status_code, answer.json()["status"]) == (status, status)
    assert answer.headers["content-type"] == "application/problem+json"
    assert cause in answer.json()["detail"]


def test_metrics_count_requests_by_route_and_name_no_collection(client, http, collection):
    def searches():
        labels = '{method="POST",route="/v1/collections/{name}/search",status="200"}'
        pattern = re.escape(f"deeptag_request_seconds_count{labels}") + r" (\S+)"
        return sum(map(float, re.findall(pattern, http.get("/metrics").text)))

    before = searches()
    client.search(collection, vector=random_vectors(1)[0])
    eventually(lambda: searches() == before + 1, seconds=5)
    assert collection not in http.get("/metrics").text
