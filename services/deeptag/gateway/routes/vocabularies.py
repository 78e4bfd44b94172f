from pathlib import PurePosixPath
from typing import Annotated

from fastapi import File, Form, Path, Query, UploadFile

from deeptag.core.errors import InvalidInput
from deeptag.core.fields import Page
from deeptag.core.jobs import Job
from deeptag.core.vocabularies import LOAD_VOCABULARY, Concept, Vocabulary, VocabularyLoad
from deeptag.gateway.forms import validated
from deeptag.gateway.job_inputs import kept_for_a_job
from deeptag.gateway.paging import paged
from deeptag.gateway.parameters import NO_NUL, Caller, Cursor, Limit, Name, Services, router_for
from deeptag.storage import concepts, vocabularies
from deeptag.storage.statements import cursor_numbers

router = router_for("Vocabularies")

_VOCABULARIES = "/collections/{name}/vocabularies"


@router.post(_VOCABULARIES, status_code=202)
def load_vocabulary(
    services: Services,
    caller: Caller,
    name: Name,
    file: Annotated[UploadFile, File(description="SKOS as RDF/XML, Turtle or N-Triples; or CSV or XLSX.")],
    vocabulary: Annotated[
        str | None, Form(description="Its name; the file's if omitted.", pattern="^[^/]*$", examples=["aat"])
    ] = None,
    encoding: Annotated[str | None, Form(description="Of a CSV file that is not Unicode.")] = None,
) -> Job:
    """Loads a thesaurus, in place of any of the same name. From then on a filter includes a term's narrower terms."""
    kept = kept_for_a_job(services, caller, name, file)
    called = vocabulary or PurePosixPath(kept["filename"]).stem
    request = validated(VocabularyLoad, name=called, encoding=encoding, **kept)
    return services.jobs.start(caller, name, LOAD_VOCABULARY, request)


@router.get(_VOCABULARIES)
def list_vocabularies(
    services: Services, caller: Caller, name: Name, cursor: Cursor = None, limit: Limit = 100
) -> Page[Vocabulary]:
    """In the order in which they were loaded."""
    with services.catalogue.view(caller, name) as view:
        return paged(vocabularies.listed(view), cursor, limit)


@router.delete(f"{_VOCABULARIES}/{{vocabulary}}", status_code=204)
def delete_vocabulary(
    services: Services,
    caller: Caller,
    name: Name,
    vocabulary: Annotated[str, Path(pattern=NO_NUL, examples=["aat"])],
) -> None:
    """The images keep their tags."""
    with services.catalogue.edit(caller, name) as edit:
        vocabularies.delete(edit, vocabulary)


@router.get("/collections/{name}/concepts")
def find_concepts(
    services: Services,
    caller: Caller,
    name: Name,
    q: Annotated[
        str | None,
        Query(pattern=NO_NUL, max_length=512, description="A URI, or part of a label in any language."),
    ] = None,
    broader: Annotated[
        str | None,
        Query(pattern=NO_NUL, description="Instead of `q`: those directly below this URI or label."),
    ] = None,
    language: Annotated[str | None, Query(description="Of `label` and `tag`; English if omitted.")] = None,
    cursor: Cursor = None,
    limit: Limit = 20,
) -> Page[Concept]:
    """For autocompletion and browsing. An exact match comes first. With no parameter, the top concepts."""
    if q and broader:
        raise InvalidInput("give q or broader, not both")
    with services.catalogue.view(caller, name) as view:
        enough = cursor_numbers(cursor or "0")[0] + limit
        keys = concepts.matching(view, q, enough) if q else concepts.narrower(view, broader or None)
        page = paged(keys, cursor, limit)
        return Page(items=concepts.described(view, page.items, language), next_cursor=page.next_cursor)
