import os

from playwright.sync_api import expect

from tests.photos import save_photos
from tests.processes import eventually, server


def test_the_link_that_explore_opens_signs_in_and_shows_the_folder(visit, tmp_path, monkeypatch):
    folder, opened, launcher = tmp_path / "วัด & 50%", tmp_path / "opened", tmp_path / "xdg-open"
    save_photos(folder, 2)
    launcher.write_text(f'#!/bin/sh\nprintf %s "$1" > "{opened}"\n')
    launcher.chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    with server(tmp_path / "data", "explore", folder, "-k", 2, "--browser") as running:
        page = visit(key=None, url=running.url).page
        page.goto(eventually(lambda: opened.exists() and opened.read_text()))
        expect(page.get_by_role("heading", level=1)).to_have_text(folder.name)
        expect(page.locator(".mount.loaded")).to_have_count(2)
        page.close()
