"""Makes the pictures in docs/screenshots, from a folder of images that are free to publish.

It needs at least one pair of duplicates.
"""

import argparse
import io
import os
import shutil
import tempfile
from pathlib import Path
from urllib.parse import quote

from PIL import Image
from playwright.sync_api import Page, sync_playwright

from deeptag.client import Client, ClusteringRequest
from deeptag.core.reviews import Verdicts
from deeptag.ingestion.folder_walk import FolderWalk, folder_tags
from tests.processes import KEY, server

COLLECTION = "Paintings and prints"
OUT = Path(__file__).parents[1] / "docs" / "screenshots"
SETTLING_MS = 2500
WINDOW = {"width": 1360, "height": 850}


def fill_collection(client: Client, folder: Path) -> None:
    client.create_collection(COLLECTION)
    # Uploaded, since an imported image's page would show a path of this machine.
    for file in FolderWalk().images([folder], [], []):
        client.upload(COLLECTION, file.path, tags=folder_tags(file.folders, "artist"))
    client.wait(client.sweep_duplicates(COLLECTION))
    client.wait(client.make_map(COLLECTION))
    client.wait(client.cluster(COLLECTION, ClusteringRequest(k=[3])))


def begin_review(client: Client) -> int:
    """Made-up verdicts, to show how they look. Returns the run."""
    run = next(client.runs(COLLECTION))
    first, *others = (member.id for member in client.reviewed_members(run.id, cluster=1))
    client.record_verdicts(run.id, Verdicts(reject=[first], accept=others[:3]))
    return run.id


def pages(client: Client, featured: str) -> dict[str, str]:
    """Each screenshot's name, and its page within the collection."""
    images = list(client.images(COLLECTION))
    image = next((image for image in images if featured in image.filename), images[0])
    *_, pair = client.duplicate_pairs(COLLECTION)
    run = begin_review(client)
    return {
        "clusters": f"runs/{run}",
        "map": f"map?run={run}",
        "browse": "images",
        "image": f"images/{image.id}",
        "search": f"search?image={pair.b.id}",
        "duplicates": f"duplicates?view=slider&pair={pair.a.id}-{pair.b.id}",
    }


def save(page: Page, path: Path) -> None:
    page.locator(".state.loading").wait_for(state="detached")
    page.wait_for_timeout(SETTLING_MS)
    Image.open(io.BytesIO(page.screenshot())).convert("RGB").save(path, quality=80, method=6)
    print(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=lambda path: Path(path).resolve())
    parser.add_argument(
        "--featured", default="Wave", help="Part of the file name of the image to show large."
    )
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as data,
        server(data) as running,
        running.client() as client,
        sync_playwright() as playwright,
        playwright.chromium.launch(
            executable_path=os.environ.get("CHROMIUM") or shutil.which("chromium")
        ) as browser,
    ):
        fill_collection(client, arguments.folder)
        for name, path in pages(client, arguments.featured).items():
            page = browser.new_page(viewport=WINDOW, locale="en-GB", reduced_motion="reduce")
            address = f"/collections/{quote(COLLECTION)}/{path}"
            page.goto(f"{running.url}/#key={KEY}&next={quote(address)}")
            page.get_by_role("heading", level=1).wait_for()
            save(page, OUT / f"{name}.webp")
            page.close()


if __name__ == "__main__":
    main()
