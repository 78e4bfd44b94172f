import pytest

from deeptag.classification.training.interface import Example
from tests.photos import photo


@pytest.fixture(scope="session")
def examples(tmp_path_factory):
    """Twelve small views of each of two photos, in groups of two."""
    folder = tmp_path_factory.mktemp("examples")
    made = []
    for label, subject in enumerate(("china", "flower")):
        for number in range(12):
            path = folder / f"{subject}-{number}.jpg"
            photo(subject, 16 * number).resize((88, 64)).save(path, quality=90)
            made.append(Example(path, (label,), group=len(made) // 2))
    return made
