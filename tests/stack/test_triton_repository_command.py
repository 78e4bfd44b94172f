import json

import pytest
from click.testing import CliRunner

from deeptag.backbones.registry import USUAL_BACKBONES
from deeptag.cli.triton import triton_repository


@pytest.fixture
def repository(tmp_path):
    return tmp_path / "models"


@pytest.fixture
def write(repository):
    def run(*arguments, status=0, **environment):
        result = CliRunner().invoke(
            triton_repository,
            [str(repository), "--json", *arguments],
            env=environment,
            catch_exceptions=False,
        )
        assert result.exit_code == status, result.output
        return json.loads(result.stdout)

    return run


@pytest.fixture
def only_resnet50(tmp_path):
    for name in set(USUAL_BACKBONES) - {"resnet50"}:
        (tmp_path / f"{name}.safetensors").write_text("not weights")
    return {"DEEPTAG_WEIGHTS_DIR": str(tmp_path)}


def test_it_goes_on_past_backbones_without_weights(write, repository, only_resnet50):
    answer = write(**only_resnet50)
    precisions = {model["name"]: model["precision"] for model in answer["models"]}
    assert precisions == {"resnet50": "int8", "resnet50-float32": "float32"}
    assert {failure["model"] for failure in answer["failed"]} == set(USUAL_BACKBONES) - {"resnet50"}
    assert {path.name for path in repository.iterdir() if path.is_dir()} == set(precisions)


def test_a_named_backbone_without_weights_is_an_error(write, only_resnet50):
    (failure,) = write("--model", "vgg19", status=1, **only_resnet50)["failed"]
    assert "vgg19.safetensors" in failure["reason"]


def test_running_it_again_touches_nothing(write, repository):
    def times():
        return {path: path.stat().st_mtime_ns for path in repository.glob("resnet50*/**/*")}

    first, before = write("--model", "resnet50"), times()
    assert len(before) == 6
    assert (write("--model", "resnet50"), times()) == (first, before)


def test_only_the_current_and_the_previous_version_are_kept(write, repository):
    history = []
    for arguments in (["--backend", "python"], [], ["--gpu"]):
        write("--model", "resnet50", *arguments)
        history.append({path.parent.name for path in repository.glob("resnet50/*/model.onnx")})
    assert [len(versions) for versions in history] == [1, 2, 2]
    assert not history[0] & history[2]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["--gpu", "--backend", "python"], "--gpu needs"), (["--model", "../x"], "no backbone")],
)
def test_bad_arguments_write_nothing(write, repository, arguments, cause):
    assert cause in write("--model", "resnet50", *arguments, status=1)["error"]["detail"]
    assert not repository.exists()
