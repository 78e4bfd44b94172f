from deeptag.ingestion.vocabularies.reading import read_thesaurus


def test_an_id_a_related_term_and_a_note_are_not_taken_for_other_languages(tmp_path):
    rows = ["term_id,term,th,BT,NT,RT,SN", "1,buildings,อาคาร,,stupas,,", "2,stupas,,1,,relics,Domed mounds"]
    (path := tmp_path / "terms.csv").write_text("\n".join(rows), encoding="utf-8")

    thesaurus = read_thesaurus(path, path.name, None)

    assert [[text for _, text, _ in names] for names in thesaurus.names] == [
        ["buildings", "อาคาร"],
        ["stupas"],
    ]
    assert (thesaurus.parents, thesaurus.warnings) == ({1: [0]}, ["these columns were not read: NT, RT, SN"])
