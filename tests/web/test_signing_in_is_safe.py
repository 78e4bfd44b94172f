import httpx
import pytest
from playwright.sync_api import expect

from deeptag.client import NewKey
from tests.processes import KEY


def test_a_link_opened_while_signed_out_comes_back_after_sign_in(visit, collection):
    app = visit(key=None)
    app.expect_refusals(401)
    page = app.open(collection, "images", size="large")
    page.get_by_label("Key").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("That key is not valid.")
    app.check_accessibility()
    page.get_by_label("Key").fill(KEY)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text(collection)
    assert page.url.endswith("/images?size=large")
    page.reload()
    expect(page.get_by_text("No images yet")).to_be_visible()
    app.check_accessibility()

    page.get_by_role("button", name="administrator").click()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Key")).to_be_visible()
    assert page.context.cookies() == []


def test_the_sign_in_link_leaves_the_key_nowhere_and_a_revoked_key_ends_the_session(
    visit, client, collection
):
    issued = client.issue_key(NewKey(holder="Volunteer", role="read"))
    app = visit(issued.key)
    (cookie,) = app.page.context.cookies()
    assert (cookie["httpOnly"], cookie["sameSite"]) == (True, "Strict")
    assert issued.key not in f"{app.page.url} {app.page.context.storage_state()}"

    client.revoke_key(issued.id)
    app.expect_refusals(401)
    expect(app.open(collection).get_by_role("alert")).to_contain_text("Your session has ended")


@pytest.fixture
def stranger(gateway):
    with httpx.Client(base_url=gateway.url, trust_env=False) as connected:
        yield connected


def sign_in(stranger, address="http://localhost/"):
    return stranger.post("/session", params={"app": address}, headers={"Authorization": f"Bearer {KEY}"})


def test_neither_half_of_a_session_works_alone_and_an_address_only_reads(stranger, collection):
    passes = sign_in(stranger).json()
    header, in_address = {"X-DeepTag-Pass": passes["write_pass"]}, {"_pass": passes["read_pass"]}
    path = f"/v1/collections/{collection}"

    def statuses(**options):
        return stranger.get(path, **options).status_code, stranger.patch(path, json={}, **options).status_code

    assert statuses(headers=header) == (200, 200)
    assert statuses(params=in_address) == (200, 401)
    assert statuses(headers={"X-DeepTag-Pass": passes["read_pass"]}) == (401, 401)
    assert statuses() == (401, 401)
    assert stranger.post("/session", headers=header).status_code == 401
    assert stranger.get("/v1/caller", headers=header).json()["role"] == "admin"

    cookies = dict(stranger.cookies)
    stranger.cookies.clear()
    assert statuses(headers=header) == (401, 401)
    stranger.cookies.update(cookies)
    assert stranger.delete("/session", headers=header).status_code == 204
    stranger.cookies.update(cookies)
    assert statuses(headers=header) == (401, 401)


def test_each_address_has_its_own_cookie_which_is_secure_under_https(stranger):
    plain, secure = (
        sign_in(stranger, address).headers["set-cookie"]
        for address in ("http://localhost:8000/", "https://localhost/photos/")
    )
    assert plain.partition("=")[0] != secure.partition("=")[0]
    assert ("; Secure" in plain, "; Secure" in secure) == (False, True)


def test_the_policy_allows_nothing_inline_and_the_reference_still_takes_a_key(visit, stranger):
    policy = stranger.get("/").headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    app = visit(key=None)
    app.page.goto(f"{app.url}/docs#key={KEY}")
    expect(app.page.locator(".auth-wrapper .authorize.locked")).to_be_visible()
    assert KEY not in app.page.url
