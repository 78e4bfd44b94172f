import pytest

from deeptag.client import Box, Client, ImageChange, NewKey, TagSpec, VocabularyResult
from deeptag.core.errors import Forbidden, InvalidInput, NotFound
from tests.photos import random_vectors, save_photo
from tests.processes import KEY, run_json

AAT = "http://vocab.getty.edu/aat/"
# The shapes of Getty's own files, with made-up numbers: labels as resources, two parents, and a cycle.
TURTLE = f"""@prefix aat: <{AAT}> . @prefix gvp: <http://vocab.getty.edu/ontology#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
aat:1 skos:prefLabel "buildings"@en, "อาคาร"@th ; skos:narrower aat:2 ; skos:broader aat:3 .
aat:2 xl:prefLabel [ xl:literalForm "stupas (structures)"@en ; gvp:term "stupas"@en ] ;
    skos:prefLabel "เจดีย์"@th ; skos:altLabel "chedi"@en ; gvp:broaderNonPreferred aat:4 .
aat:3 skos:prefLabel "drums"@en ; gvp:broaderPreferred aat:2 .
aat:4 skos:prefLabel "monuments"@en .
aat:5 skos:prefLabel "drums"@en ; skos:broader aat:6 .
aat:6 skos:prefLabel "instruments"@en .
"""
XML = f"""<?xml version="1.0"?><!DOCTYPE rdf:RDF [<!ENTITY aat "{AAT}">]>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:skos="http://www.w3.org/2004/02/skos/core#">
<skos:Concept rdf:about="&aat;2"><skos:prefLabel xml:lang="th">เจดีย์</skos:prefLabel><skos:broader>
<skos:Concept rdf:about="&aat;1"><skos:prefLabel xml:lang="en">buildings</skos:prefLabel></skos:Concept>
</skos:broader></skos:Concept></rdf:RDF>"""
SKOS = "http://www.w3.org/2004/02/skos/core#"
TRIPLES = f"""<{AAT}2> <{SKOS}prefLabel> "เจดีย์"@th .\n<{AAT}2> <{SKOS}broader> <{AAT}1> .
<{AAT}1> <{SKOS}prefLabel> "buildings"@en .\n"""
WIDE = f"Terms\n\nURI;Label (en);label_th;Parent\n{AAT}2;stupas;เจดีย์;buildings\n{AAT}1;buildings;;\n"
LONG = f"id,uri,term,language,parent_id\n1,{AAT}1,buildings,en,\n2,{AAT}2,stupas,en,1\n2,{AAT}2,เจดีย์,th,1\n"


@pytest.fixture
def learn(client, collection, tmp_path):
    def loaded(text, by=client):
        (file := tmp_path / "aat").write_text(text, encoding="utf-8")
        return by.result(by.load_vocabulary(collection, file), VocabularyResult)

    return loaded


@pytest.fixture
def tag(client, collection, load, ids):
    def images_tagged(*tags):
        load(random_vectors(len(tags)))
        for image_id, own in zip(ids(), tags, strict=True):
            client.update_image(collection, image_id, ImageChange(tags=own))
        return ids()

    return images_tagged


@pytest.fixture
def paths(client, collection):
    return lambda: [[tag.path for tag in image.tags] for image in client.images(collection)]


def test_a_term_includes_its_narrower_terms_in_any_language(client, collection, learn, tag, ids):
    music = TagSpec(path="Drums", facet="thing", uri=f"{AAT}5")
    stupa, bell, chedi, drum, other = tag(["Stupas"], ["เจดีย์|Bell"], ["Sights|chedi"], [music], ["Gardens"])
    query = {"vector": random_vectors(1)[0], "filter": {"tags": ["monuments"]}}
    assert client.search(collection, **query).hits == []
    assert learn(TURTLE).vocabulary.concepts == 6

    for term in (
        "Buildings",
        "อาคาร",
        "monuments",
        f"{AAT}1",
        f"{AAT}2".replace("http", "https"),
        "Sights|chedi",
    ):
        assert ids({"tags": [term]}) == [stupa, bell, chedi], term
    assert len(client.search(collection, **query).hits) == 3
    assert ids({"tags": ["instruments"]}) == [drum]
    assert ids({"tags": [{"path": "buildings", "facet": "thing"}]}) == []
    assert ids({"without_tags": ["buildings", "instruments"]}) == [other]

    (found,) = client.concepts(collection, "CHED", language="th")
    assert (found.tag, found.narrower_count) == (TagSpec(path="เจดีย์", uri=f"{AAT}2", language="th"), 1)
    assert sorted(above.label for above in found.broader) == ["monuments", "อาคาร"]
    assert [one.label for one in client.concepts(collection, "ments")] == ["instruments", "monuments"]
    assert [one.uri for one in client.concepts(collection, broader="instruments")] == [f"{AAT}5"]
    assert {one.label for one in client.concepts(collection)} == {"monuments", "instruments"}

    client.delete_vocabulary(collection, "aat")
    assert (client.search(collection, **query).hits, ids({"tags": [f"{AAT}5"]})) == ([], [drum])


def test_every_form_of_thesaurus_loads_and_a_bad_one_changes_nothing(client, collection, learn, tag, ids):
    stupa, _ = tag(["เจดีย์"], ["Gardens"])
    for text in (XML, TRIPLES, WIDE, LONG):
        assert (
            learn(text).vocabulary.concepts,
            ids({"tags": ["buildings"]}),
            ids({"tags": [f"{AAT}1"]}),
        ) == (2, [stupa], [stupa])
    for text, cause in (
        (TURTLE[:-20], "not valid Turtle.*line"),
        (XML.replace("]>", '<!ENTITY more "&aat;&aat;">]>'), "'more' is external, nested or long"),
        (XML.replace("]>", '<!ENTITY file SYSTEM "terms.xml">]>'), "'file' is external"),
        ("uri,note\nurn:a,b\n", "no column is named 'label'"),
        ("uri,label,parent\nurn:a,drums,\nurn:b,drums,\nurn:c,bongos,drums\n", "row 4: several concepts"),
    ):
        with pytest.raises(InvalidInput, match=f"aat: .*{cause}"):
            learn(text)
    assert [(one.name, one.languages) for one in client.vocabularies(collection)] == [("aat", ["en", "th"])]


def test_tags_are_merged_with_their_narrower_ones_and_boxes_and_that_is_undone(
    client, collection, tag, paths, tmp_path
):
    tag(
        ["Chedi", "Temple|Stupa"],
        ["chedi|Bell", "Chedis"],
        [TagSpec(path="Stuppa", facet="type", uri="urn:stupa")],
    )
    boxed = client.upload(collection, save_photo(tmp_path / "a.jpg")).id
    client.add_region(collection, boxed, Box(0, 0, 9, 9), ["Chedi|Bell"])
    before = list(client.images(collection))

    made = client.rename_tags(collection, ["Chedi", "stuppa"], "Temple|Stupa")

    assert (made.tags, made.images) == (3, 4)
    assert paths() == [["Temple|Stupa"], ["Chedis", "Temple|Stupa|Bell"], ["Temple|Stupa"], []]
    assert [(one.facet, one.uri) for one in list(client.images(collection))[2].tags] == [
        ("type", "urn:stupa")
    ]
    assert next(client.regions(collection, boxed)).tags[0].path == "Temple|Stupa|Bell"
    client.undo_tag_edits(collection, made.change)
    assert list(client.images(collection)) == before
    assert next(client.regions(collection, boxed)).tags[0].path == "chedi|Bell"

    respelt = client.rename_tags(collection, ["chedi"], "CHEDI")
    assert paths()[:2] == [["CHEDI", "Temple|Stupa"], ["Chedis", "CHEDI|Bell"]]
    client.undo_tag_edits(collection, respelt.change)
    assert list(client.images(collection)) == before
    with pytest.raises(NotFound, match="whole path"):
        client.rename_tags(collection, ["Bell"], "Cone")


def test_renaming_and_loading_keep_to_the_callers_rights(gateway, client, collection, tag, paths, learn):
    _, hidden = tag(["Chedi"], ["Chedi", "Secret"])
    client.update_image(collection, hidden, ImageChange(restricted=True))
    reader, curator = (
        Client(gateway.url, client.issue_key(NewKey(holder=role, role=role)).key)
        for role in ("read", "curate")
    )
    with reader, curator:
        for refused in (
            lambda: learn(TURTLE, reader),
            lambda: reader.rename_tags(collection, ["Chedi"], "A"),
        ):
            with pytest.raises(Forbidden):
                refused()
        with pytest.raises(NotFound):
            curator.rename_tags(collection, ["Secret"], "Open")
        assert curator.rename_tags(collection, ["Chedi"], "Stupa").images == 1
    assert paths() == [["Stupa"], ["Chedi", "Secret"]]


def test_commands_load_a_thesaurus_and_merge_tags(gateway, collection, tag, ids, tmp_path):
    both = tag(["Stuppa"], ["Pagoda"])
    (tmp_path / "aat.ttl").write_text(TURTLE, encoding="utf-8")
    remote = {"url": gateway.url, "api_key": KEY}
    assert (
        run_json("vocabulary", "load", collection, tmp_path / "aat.ttl", **remote)["vocabulary"]["name"]
        == "aat"
    )
    assert run_json("vocabulary", "merge", collection, "Stuppa", "Pagoda", "stupas", **remote)["images"] == 2
    assert ids({"tags": ["monuments"]}) == both
