"""Training, as functions to submit to a `WorkerPool`. Importing this module does not import PyTorch.

Each fit has a folder of its own, and its whole state is the file `CHECKPOINT` there. `advance` goes on from that
file on any machine, and where the calls were cut makes no difference to the result.
"""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from deeptag.classification.training.task import CHECKPOINT, Example, Exported, Progress, Task
from deeptag.core.arrays import Vectors
from deeptag.core.errors import InvalidInput

__all__ = [
    "CHECKPOINT",
    "Example",
    "Exported",
    "Progress",
    "Task",
    "advance",
    "export",
    "predict",
    "require_train_extra",
]


def require_train_extra() -> None:
    """Cheap, and safe in any process: call it before a job starts."""
    if missing := [name for name in ("torch", "torchvision", "timm", "onnxscript") if not find_spec(name)]:
        raise InvalidInput(
            f"Recipes need the train extra, and {missing[0]} is not installed. "
            "Run: pip install 'deeptag[train]'"
        )


def advance(task: Task, folder: Path, seconds: float = 30) -> Progress:
    """Train for about that long, and at least one batch, then write the checkpoint.

    A checkpoint of another recipe, seed or set of examples is replaced by a new fit. One of a finished fit is
    only reported. Raises `WeightsUnavailable`, `UnreadableImage`, or `InvalidInput` if training diverges.
    """
    require_train_extra()
    from deeptag.classification.training import fitting

    return fitting.advance(task, folder, seconds)


def predict(task: Task, folder: Path, examples: Sequence[Example]) -> Vectors:
    """A finished fit's logits, examples x classes: for a softmax, or for sigmoids in a multi-label task.

    It runs to its end, so send many examples in parts of a few hundred.
    """
    require_train_extra()
    from deeptag.classification.training.fitted import Fitted

    return Fitted(task, folder).logits(examples)


def export(task: Task, folder: Path, path: Path) -> Exported:
    """Write a finished fit, up to its last hidden layer, to `path` as a self-contained backbone graph."""
    require_train_extra()
    from deeptag.classification.training.fitted import Fitted

    return Fitted(task, folder).export(path)
