import io

import numpy as np
from PIL import Image, ImageOps
from playwright.sync_api import expect

from tests.photos import photo


def middle_of(page, slider, split):
    slider.fill(split)
    shot = Image.open(io.BytesIO(page.locator(".overlay").screenshot())).convert("L")
    x, y = shot.width // 2, shot.height // 2
    return np.asarray(shot.crop((x - 120, y - 120, x + 120, y + 120)).reduce(4)).ravel()


def test_a_turned_mirrored_crop_is_laid_over_its_source_and_decided_by_keyboard(
    app, client, collection, folder, import_folder
):
    photo().save(folder / "a.jpg", quality=95)
    copy = ImageOps.mirror(photo().rotate(8, Image.Resampling.BICUBIC).crop((40, 50, 380, 350)))
    copy.resize((425, 375)).save(folder / "b.jpg", quality=95)
    import_folder()
    page = app.open(collection, "duplicates")
    page.get_by_role("button", name="Look for duplicates").click()
    expect(page.get_by_text("mirrored")).to_be_visible()
    app.check_accessibility()

    page.keyboard.press("v")
    first, second = (middle_of(page, page.get_by_role("slider"), split) for split in ("100", "0"))
    assert 0.9 < np.corrcoef(first, second)[0, 1] < 0.9999

    page.keyboard.press("n")
    expect(page.get_by_role("button", name="Withdraw")).to_be_visible()
    assert list(client.duplicate_pairs(collection)) == []
    page.keyboard.press("Control+z")
    expect(page.get_by_role("button", name="Withdraw")).to_be_hidden()
    page.keyboard.press("s")
    expect(page.get_by_role("button", name="Withdraw")).to_be_visible()
    assert [pair.decision.verdict for pair in client.duplicate_pairs(collection)] == ["same"]

    page.reload()
    expect(page.get_by_role("slider")).to_be_attached()
