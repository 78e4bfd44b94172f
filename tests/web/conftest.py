"""Headless Chromium against a real server. Console errors, policy violations and outside requests fail a test."""

import os
import shutil
from contextlib import ExitStack
from dataclasses import dataclass, field
from urllib.parse import quote, urlencode, urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import Page, expect, sync_playwright

from tests.behaviour.conftest import (  # noqa: F401
    client,
    collection,
    folder,
    gateway,
    http,
    ids,
    import_folder,
    load,
)
from tests.processes import KEY

PATIENCE_MS = 30_000


@dataclass
class App:
    """One person's browser."""

    page: Page
    url: str
    faults: list[str] = field(default_factory=list)
    expected_statuses: set[int] = field(default_factory=set)

    def open(self, name=None, path="images", **query):
        """The list of collections, or a page of one: `app.open("stupas", "runs/3", cluster=2)`."""
        within = f"collections/{quote(name, safe='')}/{path}" if name else ""
        self.page.goto(f"{self.url}/#/{within}" + (f"?{urlencode(query)}" if query else ""))
        return self.page

    def expect_refusals(self, *statuses):
        """The browser reports each refused request as an error; these are meant."""
        self.expected_statuses.update(statuses)

    def check_accessibility(self):
        """What is shown now, with axe-core's WCAG rules and best practices."""
        expect(self.page.locator(".state.loading, main > [inert]")).to_have_count(0)
        found = Axe().run(self.page)
        assert not found.violations_count, found.generate_report()

    def watch(self):
        self.page.on("console", self._on_console)
        self.page.on("pageerror", lambda error: self.faults.append(error.stack or error.message))
        self.page.on("request", self._on_request)

    def _on_console(self, message):
        meant = any(f"status of {status}" in message.text for status in self.expected_statuses)
        if message.type == "error" and not meant:
            self.faults.append(f"{message.text} ({message.location['url']})")

    def _on_request(self, request):
        address = urlsplit(request.url)
        if address.scheme not in ("data", "blob") and address.netloc != urlsplit(self.url).netloc:
            self.faults.append(f"asked for {request.url}")


@pytest.fixture(scope="session")
def browser():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert program, "Chromium is missing: run .ci/install-browser, or name one in CHROMIUM"
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as launched:
        yield launched


@pytest.fixture
def visit(browser, gateway):  # noqa: F811
    """Opens a fresh browser, signed in with `key` unless that is None. Options go to Playwright's context."""
    apps = []

    def open_app(key=KEY, url=gateway.url, **options):
        usual = {"viewport": {"width": 1280, "height": 800}, "locale": "en-GB", "reduced_motion": "reduce"}
        context = contexts.enter_context(browser.new_context(**usual | options))
        context.set_default_timeout(PATIENCE_MS)
        app = App(context.new_page(), url)
        app.watch()
        apps.append(app)
        if key:
            # To a page that fetches nothing, since other tests' collections are no business of this one.
            app.page.goto(f"{url}/#key={quote(key, safe='')}&next=/nowhere")
            expect(app.page.get_by_role("banner")).to_contain_text("DeepTag")
        return app

    with ExitStack() as contexts:
        yield open_app
    assert not [fault for app in apps for fault in app.faults]


@pytest.fixture
def app(visit):
    """Signed in as the administrator."""
    return visit()
