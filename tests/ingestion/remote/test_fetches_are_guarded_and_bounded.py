import gzip
import itertools
import ssl
import subprocess
import time
import tracemalloc
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from deeptag.core.settings import Settings
from deeptag.ingestion.remote import fetcher as fetching
from deeptag.ingestion.remote import patience
from deeptag.ingestion.remote.addresses import FetchFailed
from deeptag.ingestion.remote.fetcher import Fetcher
from tests.sites import ALLOWED, NOT_ALLOWED, Answer, Site, in_turn


@pytest.fixture
def site():
    with Site() as running:
        yield running


@pytest.fixture
def other():
    with Site(NOT_ALLOWED) as running:
        yield running


@pytest.fixture
def fetch(tmp_path, monkeypatch):
    monkeypatch.setattr(patience, "_PAUSES", (0.001,) * 3)

    def saved(url, allowed=(ALLOWED,), limit=2**20, **options):
        with Fetcher(Settings(fetch_allowed_hosts=allowed, max_upload_bytes=limit), **options) as fetcher:
            fetcher.save(url, tmp_path / "saved")
        return (tmp_path / "saved").read_bytes()

    return saved


def moved(to):
    return Answer(status=302, headers={"Location": to})


@pytest.mark.parametrize(
    "host", [ALLOWED, "localhost", "2130706433", "0x7f.1", "127.1", "[::ffff:127.0.0.1]"]
)
def test_by_default_no_spelling_of_loopback_is_connected_to(site, fetch, host):
    with pytest.raises(FetchFailed, match="loopback"):
        fetch(site.serve("/a", b"picture").replace(ALLOWED, host), allowed=[])
    assert site.connections == 0


def test_every_redirect_is_checked(site, other, fetch):
    site.serve("/b/c", b"picture")
    assert fetch(site.serve("/b/a", moved("c"))) == b"picture"
    for target, cause in [
        (other.serve("/a", b"secret"), "loopback"),
        ("file:///a.jpg", "redirect is refused"),
        ("/a", "more than 10"),
    ]:
        with pytest.raises(FetchFailed, match=cause):
            fetch(site.serve("/a", moved(target)))
    assert other.connections == 0


def test_the_address_that_was_checked_is_the_one_connected_to(other, fetch):
    answers = [[NOT_ALLOWED]]
    url = other.serve("/a", b"picture").replace(NOT_ALLOWED, "localhost")
    assert fetch(url, allowed=[NOT_ALLOWED], resolve=lambda host: answers.pop()) == b"picture"
    assert other.calls[0].headers["Host"] == f"localhost:{other.server_port}"


def test_a_proxy_in_the_environment_is_not_used(site, other, fetch, monkeypatch):
    for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, other.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    assert (fetch(site.serve("/a", b"picture")), other.connections) == (b"picture", 0)


def test_a_certificate_must_be_trusted_and_made_out_to_the_name(fetch, tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    making = (
        "openssl req -x509 -newkey ed25519 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    )
    subprocess.run([*making.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    site = Site()
    site.socket = context.wrap_socket(site.socket, server_side=True)
    with site:
        by_address = site.serve("/a", b"picture").replace("http:", "https:")
        by_name = by_address.replace(ALLOWED, "localhost")
        with pytest.raises(FetchFailed, match="certificate verify failed"):
            fetch(by_name)
        monkeypatch.setattr(fetching, "_certificates", lambda: ssl.create_default_context(cafile=certificate))
        assert fetch(by_name) == b"picture"
        with pytest.raises(FetchFailed, match="mismatch"):
            fetch(by_address)


def test_size_is_bounded_whether_declared_endless_or_compressed(site, fetch):
    packed = {"Content-Encoding": "gzip"}
    assert (
        fetch(site.serve("/a", Answer(gzip.compress(b"picture" * 10**5), headers=packed)))
        == b"picture" * 10**5
    )
    bomb = gzip.compress(bytes(2**25), 1)
    tracemalloc.start()
    try:
        for answer in (
            Answer(iter([]), headers={"Content-Length": 2**40}),
            Answer(itertools.repeat(bytes(2**16))),
            Answer(bomb, headers=packed),
            Answer(itertools.chain([gzip.compress(b"")], itertools.repeat(bytes(2**16))), headers=packed),
        ):
            with pytest.raises(FetchFailed, match="larger than the limit"):
                fetch(site.serve("/a", answer))
        assert tracemalloc.get_traced_memory()[1] < 2**23
    finally:
        tracemalloc.stop()


def test_an_endless_drip_ends_at_the_time_limit_or_when_cancelled(site, fetch):
    def cancelled():
        if site.calls:
            raise InterruptedError

    url = site.serve("/a", lambda call: Answer(time.sleep(0.02) or b"." for _ in itertools.count()))
    with pytest.raises(InterruptedError):
        fetch(url, pulse=cancelled)
    with pytest.raises(FetchFailed, match=r"longer than the limit of 0\.2 seconds"):
        fetch(url, seconds=0.2)


def test_a_passing_fault_is_tried_again_and_a_refusal_is_not(site, fetch):
    cut_short = Answer(iter([b"pic"]), headers={"Content-Length": 7})
    assert fetch(site.serve("/a", in_turn(Answer(status=503), cut_short, b"picture"))) == b"picture"
    with pytest.raises(FetchFailed, match="404 Not Found"):
        fetch(f"{site.url}/absent")
    assert site.paths() == ["/a"] * 3 + ["/absent"]


def test_a_host_gets_the_pause_that_it_asks_for(site, fetch):
    assert fetch(site.serve("/a", in_turn(Answer(status=429, headers={"Retry-After": 1}), b"picture")))
    assert site.calls[1].at - site.calls[0].at >= 1
    tomorrow = format_datetime(datetime.now(UTC) + timedelta(days=1), usegmt=True)
    with pytest.raises(FetchFailed, match="a pause of 1,440 minutes"):
        fetch(site.serve("/a", Answer(status=503, headers={"Retry-After": tomorrow})))
    assert len(site.calls) == 3


def test_a_host_that_keeps_failing_is_left_alone(site, fetch, tmp_path):
    url = site.serve("/a", Answer(status=502))
    with Fetcher(Settings(fetch_allowed_hosts=[ALLOWED])) as fetcher:
        for _ in range(20):
            with pytest.raises(FetchFailed, match="502"):
                fetcher.save(url, tmp_path / "saved")
    assert len(site.calls) == 8 * 4
