"""The rule alone, with a made-up resolver. Nothing here opens a connection or looks up a name."""

from ipaddress import ip_address

import pytest

from deeptag.core.urls import web_url
from deeptag.ingestion.remote.addresses import AddressRule, FetchFailed, is_public

PUBLIC = "93.184.215.14"
INSIDE = """
    127.0.0.1 127.8.9.10 0.0.0.0 10.1.2.3 172.16.0.1 172.31.255.255 192.168.1.1 169.254.169.254 100.64.0.1
    100.100.100.200 168.63.129.16 192.0.0.192 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255
    :: ::1 fe80::1 fe80::1%eth0 fc00::1 fd00:ec2::254 fec0::1 ff02::1 2001:db8::1
    ::ffff:127.0.0.1 ::ffff:169.254.169.254 ::127.0.0.1 ::ffff:0:10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::a00:1
    2002:7f00:1:: 2001:0:4136:e378:8000:63bf:3fff:fdd2 2606:4700::5efe:10.0.0.1
"""


def rule(*allowed, found):
    return AddressRule(allowed, lambda host: found)


def test_no_inside_address_is_public_in_any_form():
    assert [address for address in INSIDE.split() if is_public(ip_address(address))] == []


@pytest.mark.parametrize(
    "address", [PUBLIC, "172.32.0.1", "2606:4700::1", f"::ffff:{PUBLIC}", f"64:ff9b::{PUBLIC}"]
)
def test_ordinary_addresses_are_public(address):
    assert is_public(ip_address(address))


def test_a_name_is_judged_by_what_it_resolves_to():
    assert rule(found=["10.0.0.5", PUBLIC, "::1"]).addresses("museum.example", 443) == [PUBLIC]
    with pytest.raises(FetchFailed, match="DEEPTAG_FETCH_ALLOWED_HOSTS") as refusal:
        rule(found=["10.0.0.5"]).addresses("museum.example", 443)
    assert "10.0.0.5" not in str(refusal.value)


@pytest.mark.parametrize(
    "allowed", ["DAMS.museum.example", "dams.museum.example:8182", "10.0.0.5", "10.0.0.0/24"]
)
def test_the_operator_allows_a_name_an_address_or_a_network(allowed):
    assert rule(allowed, found=["10.0.0.5"]).addresses("dams.museum.example.", 8182) == ["10.0.0.5"]


@pytest.mark.parametrize(
    "allowed", ["museum.example", "dams.museum.example:80", "10.0.0.6", "10.0.1.0/24", "*"]
)
def test_allowing_one_host_allows_no_other(allowed):
    with pytest.raises(FetchFailed):
        rule(allowed, found=["10.0.0.5"]).addresses("dams.museum.example", 8182)


@pytest.mark.parametrize(
    "url",
    [
        "file:///a.jpg",
        "ftp://a.example/",
        "/a.jpg",
        "http://",
        "http://u:p@a.example/",
        "http://a.example/\r\nX: 1",
        "http://[",
        "http://a.example:99999",
    ],
)
def test_only_plain_web_urls_are_taken(url):
    with pytest.raises(ValueError):
        web_url(url)
