from tests.photos import save_photos
from tests.processes import KEY, run, run_json, server


def test_misfits_moved_into_a_rejected_folder_are_reported_and_the_rest_become_a_tag(tmp_path):
    photos, export = tmp_path / "photos", tmp_path / "export"
    save_photos(photos, 4)
    save_photos(photos, 2, "flower")
    with server(tmp_path / "data") as running:
        where = {"url": running.url, "api_key": KEY}
        run_json("add", "c", photos, **where)
        first, second = run_json("study", "--model", "dinov2-small", "c", "-k", "2,3", **where)["runs"]
        run_json("runs", "export", first["id"], export, **where)
        misfit = min((export / "cluster-01").iterdir())
        (export / "cluster-01" / "rejected").mkdir()
        misfit.rename(misfit.parent / "rejected" / misfit.name)

        assert (
            "the folders of run 1, not of run 2"
            in run("review", "import", second["id"], export, **where).stderr
        )
        run_json("review", "import", first["id"], export, "--reviewer", "มาลี", **where)
        report = run_json("review", "report", first["id"], "--out", tmp_path / "report.html", **where)
        assert (report["reviewed"], report["rejected"], report["rejection_rate"]) == (6, 1, 1 / 6)
        assert "1 of 4 reviewed were rejected (25.0%)" in (tmp_path / "report.html").read_text()
        assert run_json("review", "tag", first["id"], 1, "Temple", **where)["edited"] == 3
