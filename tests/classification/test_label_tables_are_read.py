import pytest

from deeptag.core.classification_tables import read_label_table
from deeptag.core.errors import InvalidInput


@pytest.fixture
def read(tmp_path):
    def rows(text, **options):
        (tmp_path / "labels.csv").write_text(text)
        return [
            row.model_dump(exclude_defaults=True)
            for row in read_label_table(tmp_path / "labels.csv", **options)
        ]

    return rows


def test_titles_separators_and_empty_labels_change_nothing(read):
    text = 'Survey 2020\n\nFile Name;Class;Statue\na.jpg;"bell; gilded";S1\nb.jpg;;S2\n'
    assert read(text, fields=["statue"]) == [
        {"filename": "a.jpg", "label": label, "fields": {"statue": "S1"}} for label in ("bell", "gilded")
    ]


def test_a_bare_id_is_the_museums_own(read):
    assert read("id,pose\n7,seated\n") == [{"external_id": "7", "label": "seated"}]
    assert read("id,filename,label\n7,a.jpg,x\n") == [{"image_id": 7, "filename": "a.jpg", "label": "x"}]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("filename,a,b\nx.jpg,1,2\n", "no column 'label'"),
        ("place,label\nx,1\n", "needs a column filename"),
        ("image_id,label\n1,a\nseven,b\n", "row 3: image_id"),
        ("filename,label\n,a\n", "row 2: a row needs"),
    ],
)
def test_a_fault_names_the_file_and_its_cause(read, text, cause):
    with pytest.raises(InvalidInput, match=f"^labels.csv: .*{cause}"):
        read(text)
