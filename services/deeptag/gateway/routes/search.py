from typing import Annotated

from fastapi import File, Form, Query, UploadFile
from starlette.concurrency import run_in_threadpool

from deeptag.core.search import Hits, NameOptions, NameSuggestions, SearchOptions, SearchQuery
from deeptag.gateway.forms import json_field, received, validated
from deeptag.gateway.parameters import Caller, Name, PathId, Services, router_for

router = router_for("Search")


@router.post("/collections/{name}/search")
async def search(services: Services, caller: Caller, name: Name, query: SearchQuery) -> Hits:
    """Finds the images most like a stored image, a box within one, a vector or a phrase."""
    # A plain function would change threads a second time, to check its answer.
    return await run_in_threadpool(services.search.search, caller, name, query)


@router.post("/collections/{name}/search/upload")
def search_by_upload(
    services: Services,
    caller: Caller,
    name: Name,
    file: Annotated[UploadFile, File(description="The picture to search for. It is not stored.")],
    k: Annotated[int, Form(description="How many hits.")] = 10,
    model: Annotated[
        str | None, Form(description="One of the collection's backbones; its first if omitted.")
    ] = None,
    filter: Annotated[
        str | None, Form(description="A filter, in JSON.", examples=['{"tags": ["Stupa"]}'])
    ] = None,
    box: Annotated[
        str | None,
        Form(
            description="A part of the picture, in JSON.",
            examples=['{"x": 0, "y": 0, "width": 200, "height": 150}'],
        ),
    ] = None,
    one_per_object: Annotated[bool, Form(description="Show each object once.")] = False,
    verify: Annotated[bool, Form(description="Put first the images whose pixels match.")] = False,
) -> Hits:
    """Finds the images most like an uploaded picture, or a box within it."""
    options = validated(
        SearchOptions,
        k=k,
        model=model,
        filter=json_field("filter", filter),
        box=json_field("box", box),
        one_per_object=one_per_object,
        verify=verify,
    )
    with received([file], services.settings.scratch) as (upload,):
        return services.search.search_upload(caller, name, upload, options)


@router.get("/runs/{run_id}/name-suggestions")
def suggest_names(
    services: Services,
    caller: Caller,
    run_id: PathId,
    facet: Annotated[str | None, Query(description="Suggest only tags of this facet.")] = None,
    limit: Annotated[int, Query(ge=1, le=100, description="Suggestions for each cluster.")] = 5,
) -> NameSuggestions:
    """The collection's tags whose words fit each cluster's pictures better than the others'. Needs `siglip2-base`."""
    return services.search.suggest_names(caller, run_id, validated(NameOptions, facet=facet, limit=limit))
