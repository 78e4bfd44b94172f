import json
import subprocess
import sys
from pathlib import Path

from tests.photos import save_photos
from tests.processes import environment

CHECKOUT = Path(__file__).parents[2]


def test_the_wheel_holds_every_file_and_does_the_main_job(tmp_path):
    installed = tmp_path / "installed"
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", installed, CHECKOUT],
        check=True,
    )

    def files_in(package):
        return {path.relative_to(package) for path in package.rglob("*.*") if path.suffix != ".pyc"}

    assert files_in(installed / "deeptag") == files_in(CHECKOUT / "services" / "deeptag")

    def python(*arguments):
        variables = environment(data=tmp_path / "data") | {"PYTHONPATH": str(installed)}
        return subprocess.check_output([sys.executable, *arguments], cwd=tmp_path, env=variables, text=True)

    assert python("-c", "import deeptag; print(deeptag.__file__)").startswith(str(installed))
    save_photos(tmp_path / "photos", 2)
    assert json.loads(python(installed / "bin" / "deeptag", "add", "c", "photos", "--json"))["added"] == 2
