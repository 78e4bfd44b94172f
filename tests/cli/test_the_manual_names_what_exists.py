import re
import shlex
from pathlib import Path

import click

from deeptag.cli.main import deeptag
from deeptag.core.cluster_settings import ClusterSettings

ROOT = Path(__file__).parents[2]
PAGES = {path: path.read_text() for path in (*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md"))}


def anchors(page):
    return {
        re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
        for heading in re.findall("(?m)^#+ (.+)", page)
    }


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    broken = []
    for path, text in PAGES.items():
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            target = (path.parent / file).resolve() if file else path
            if not target.exists() or (anchor and anchor not in anchors(PAGES[target])):
                broken.append((path.name, file, anchor))
    assert broken == []
    assert set(re.findall(r"\(docs/([\w-]+\.md)", PAGES[ROOT / "README.md"])) == {
        path.name for path in (ROOT / "docs").glob("*.md")
    }


def unknown_words(words):
    command = deeptag
    while (
        isinstance(command, click.Group) and words and not words[0].startswith("-") and not words[0].isupper()
    ):
        inner = command.get_command(None, words[0])
        if inner is None and command.name != "study":
            return words[:1]
        command, words = inner or command.commands["run"], words[1:]
    known = {
        "--help",
        *(name for option in command.params for name in (*option.opts, *option.secondary_opts)),
    }
    return [word for word in words if word.startswith("-") and word not in known]


def test_every_command_and_option_exists():
    lines = [
        (path.name, block or inline)
        for path, text in PAGES.items()
        for block, inline in re.findall(r"(?m)^deeptag (.+)|`deeptag ([^`]+)`", text)
        if "--help" not in inline
    ]
    assert len(lines) > 80
    assert [(name, line) for name, line in lines if unknown_words(shlex.split(line, comments=True))] == []


def test_the_settings_are_those_that_the_manual_lists():
    fields = {name.upper() for name in ClusterSettings.model_fields}
    first_cells = "".join(re.findall(r"(?m)^\|[^|]+", PAGES[ROOT / "docs" / "settings.md"]))
    assert set(re.findall(r"`(\w+)`", first_cells)) == fields
    assert set(re.findall(r"DEEPTAG_([A-Z0-9_]+)", "".join(PAGES.values()))) <= fields
