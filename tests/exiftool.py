"""ExifTool, as .ci/install-exiftool unpacks it: the outside judge of what keywords a file holds."""

import json
import os
import subprocess
from pathlib import Path

_INSTALLED = Path(os.environ.get("DEEPTAG_TOOLS") or Path.home() / ".cache/deeptag/tools") / "exiftool/usr"
_LISTS = {"flat": "XMP-dc:Subject", "paths": "XMP-lr:HierarchicalSubject", "iptc": "IPTC:Keywords"}


def exiftool(*arguments):
    assert _INSTALLED.exists(), "ExifTool is missing: run .ci/install-exiftool"
    command = ["perl", f"-I{_INSTALLED}/share/perl5", _INSTALLED / "bin/exiftool", *arguments]
    finished = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=120)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


def facts_of(*files, options=()):
    """By file name. Numbers stay the text that they are written as."""
    found = json.loads(exiftool("-json", "-G1", "-a", *options, *files), parse_int=str, parse_float=str)
    return {Path(facts.pop("SourceFile")).name: facts for facts in found}


def keywords_in(facts):
    values = {name: facts.get(field, []) for name, field in _LISTS.items()}
    return {name: sorted([value] if isinstance(value, str) else value) for name, value in values.items()}


def sidecar(flat=(), paths=(), more=""):
    def bag(name, words):
        return f"<{name}><rdf:Bag>{''.join(f'<rdf:li>{word}</rdf:li>' for word in words)}</rdf:Bag></{name}>"

    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/" '
        'xmlns:lr="http://ns.adobe.com/lightroom/1.0/" xmlns:xmp="http://ns.adobe.com/xap/1.0/">'
        f"{bag('dc:subject', flat)}{bag('lr:hierarchicalSubject', paths)}{more}</rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()
