"""How the web app's grid keeps up with a large collection. The server's key is read from DEEPTAG_API_KEY."""

import argparse
import os
import shutil
import statistics
import time
from collections.abc import Callable
from urllib.parse import quote

import httpx
from playwright.sync_api import Page, sync_playwright

SCROLL = """async (pixels) => {
    const frames = [];
    for (let last = await new Promise(requestAnimationFrame); frames.length < 240; ) {
        scrollBy(0, pixels);
        const now = await new Promise(requestAnimationFrame);
        frames.push(now - last);
        last = now;
    }
    return frames;
}"""
TO_THE_MIDDLE = "scrollTo(0, document.body.scrollHeight / 2)"
FILLED = """async () => {
    const inSight = ({ top, bottom }) => bottom > 0 && top < innerHeight;
    for (let mounts = []; !mounts.length || mounts.some((mount) => !mount.matches(".loaded")); ) {
        await new Promise(requestAnimationFrame);
        mounts = [...document.querySelectorAll(".tile .mount")].filter((one) => inSight(one.getBoundingClientRect()));
    }
}"""


def milliseconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return 1000 * (time.perf_counter() - started)


def time_thumbnails(http: httpx.Client) -> None:
    urls = [f"images/{image_id}/thumbnail" for image_id in http.get("image-ids?limit=300").json()["items"]]
    tags = {url: http.get(url).raise_for_status().headers["etag"] for url in urls}
    for name, kept in (("new", False), ("kept by the browser", True)):
        requests = [
            http.build_request("GET", url, headers={"If-None-Match": tags[url] * kept}) for url in urls
        ]
        times = [milliseconds(lambda request=request: http.send(request)) for request in requests]
        print(f"A thumbnail, {name}: median {statistics.median(times):.1f} ms")


def time_grid(page: Page, address: str) -> None:
    def until_filled(action: Callable[[], object]) -> float:
        return milliseconds(lambda: (action(), page.evaluate(FILLED)))

    print(f"Sign-in to a full screen of pictures: {until_filled(lambda: page.goto(address)):.0f} ms")
    print(f"A jump to the middle: {until_filled(lambda: page.evaluate(TO_THE_MIDDLE)):.0f} ms")
    for pixels in (30, 3000):
        frames = page.evaluate(SCROLL, pixels)
        slow = statistics.quantiles(frames, n=20)[-1]
        print(
            f"Frames at {pixels} px each: median {statistics.median(frames):.1f} ms, 95th percentile {slow:.1f} ms"
        )
    print(f"Selecting all: {milliseconds(lambda: page.keyboard.press('Control+a')):.0f} ms")
    print(f"{page.locator('.action-bar strong').text_content()}, in {page.locator('.tile').count()} tiles")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url")
    parser.add_argument("collection", type=lambda name: quote(name, safe=""))
    arguments, key = parser.parse_args(), os.environ["DEEPTAG_API_KEY"]
    within = f"/collections/{arguments.collection}/"
    headers = {"Authorization": f"Bearer {key}"}
    with httpx.Client(base_url=f"{arguments.url}/v1{within}", headers=headers, trust_env=False) as http:
        time_thumbnails(http)
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        time_grid(page, f"{arguments.url}/#key={quote(key)}&next={quote(within)}")


if __name__ == "__main__":
    main()
