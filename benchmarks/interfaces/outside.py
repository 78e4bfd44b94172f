"""The commands, as processes, and the pages, in a browser."""

import os
import shutil
from functools import partial
from urllib.parse import quote

from playwright.sync_api import sync_playwright

from benchmarks import browsing
from benchmarks.interfaces.bench import LARGE
from benchmarks.interfaces.growing import NAME
from tests.processes import KEY, run_json

_PAGES = (
    *("images/{image_id}", "clusters", "runs/{run_id}", "runs/{run_id}/report", "studies/{study_id}", "map"),
    *(
        "duplicates",
        "vocabulary",
        "queues",
        "label",
        "classifiers",
        "classifiers/{classifier_id}",
        "exchange",
    ),
)
_SHOWN = """async () => {
    await new Promise((done) => setTimeout(done));
    while (document.querySelector(".state.loading, main > [inert]")) await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
    const failure = document.querySelector(".state.failed");
    if (failure) throw new Error(failure.textContent);
}"""


def command(url, *arguments):
    return run_json(*arguments, "--url", url, api_key=KEY)


def time_commands(bench):
    for name, arguments, up_to in (
        ("collections", ["collections", "list"], None),
        ("tags", ["tags", NAME], None),
        ("search", ["search", NAME, bench.spare_photos[-1]], None),
        ("review report", ["review", "report", bench.known["run_id"]], None),
        ("images", ["images", NAME], LARGE),
        ("duplicates", ["duplicates", NAME], LARGE),
        ("cluster -k 10", ["cluster", NAME, "-k", "10"], LARGE),
    ):
        bench.watch.once(f"deeptag {name}", partial(command, bench.url, *arguments), up_to)


def time_pages(bench):
    """Each from the click until nothing on it is still loading."""
    watch = bench.watch
    names = {path: f"page {path}" for path in _PAGES}
    if not any(watch.wants(name, LARGE) for name in ("page grid", *names.values())):
        return
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 900})

        def shown(action, until):
            action()
            page.evaluate(until)

        sign_in = partial(page.goto, f"{bench.url}/#key={quote(KEY)}&next=/collections/{NAME}/")
        watch.regardless("page grid: from signing in", partial(shown, sign_in, browsing.FILLED))
        jump = partial(page.evaluate, browsing.TO_THE_MIDDLE)
        watch.once("page grid: a jump to the middle", partial(shown, jump, browsing.FILLED))
        for path, name in names.items():
            visit = partial(page.goto, f"{bench.url}/#/collections/{NAME}/{path.format(**bench.known)}")
            watch.once(name, partial(shown, visit, _SHOWN))
