"""Every route that only reads, for the administrator and for a key that sees no restricted image."""

import string
from functools import partial

from benchmarks.interfaces.bench import LARGE
from benchmarks.interfaces.growing import TOWNS

# The first needs a backbone that embeds text; `deeptag backup` times the second.
_LEFT_OUT = ("suggest_names", "download_catalogue")
_ONLY_FOR_THE_ADMINISTRATOR = ("list_keys", "list_audit_entries", "list_webhooks", "list_rescans")


def time_reads(bench):
    asked = _queries(bench)
    for route, (method, path) in bench.routes.items():
        needed = {field for _, field, _, _ in string.Formatter().parse(path) if field}
        if method != "GET" or route in _LEFT_OUT or not needed <= bench.known.keys():
            continue
        address = path.format(**bench.known)
        for what, query in asked.get(route, {"": {}}).items():
            name = f"{route}: {what}" if what else route
            calls = [partial(connection.send, "GET", address, **query) for connection in bench.connections]
            if route.startswith("export_") or what == "every member":
                bench.watch.once(name, calls[0], LARGE)
            else:
                callers = calls[:1] if route in _ONLY_FOR_THE_ADMINISTRATOR else calls
                bench.watch.repeated(name, *callers, before=bench.edit_something, up_to=_limit_of(route))


def _limit_of(route):
    return LARGE if route.startswith("list_duplicate") else None


def _queries(bench):
    """For the routes that need parameters, or whose cost depends on them."""
    known, size = bench.known, bench.watch.size
    filters = {
        "a common tag": {"tags": [known["tag"]]},
        "a rare tag": {"tags": [f"Town {TOWNS - 1}"]},
        "two tags, without a third": {"tags": [known["tag"], "Region 0"], "without_tags": ["Photographer 1"]},
        "a range of years": {"metadata": {"year": {"gte": 1950}}},
        "a year and a province": {"metadata": {"year": 1950, "province": "Province 1"}},
        "part of a name": {"name_contains": f"{size - 1}.JPG"},
        "an object": {"objects": [f"Object {size // 5}"]},
    }
    if "applied" in known:
        filters["a predicted label"] = {"predicted": {"classifier": "class", "label": known["tag"]}}
    filtered = {"": {}} | {what: {"filter": wanted} for what, wanted in filters.items()}
    compared = {"study": known.get("study_id"), "run": known["run_id"]}
    outcomes = ("unreviewed", "accepted", "rejected")
    return {
        "list_images": filtered | {"the last page": {"cursor": size - 100}},
        "list_image_ids": {"all": {}, "a common tag": filtered["a common tag"], "100": {"limit": 100}},
        "count_images": filtered,
        "list_tags": {"": {"limit": 1000}},
        "get_run": {"eight members a cluster": {"members": 8}, "every member": {}},
        "list_members": {"": {}, "deep in a cluster": {"cluster": 1, "cursor": f"1-{size // 12}"}},
        "list_reviewed_members": {"": {"cluster": 1}} | {one: {"outcome": one} for one in outcomes},
        "get_review": {"": {}, "one pass": {"reviewer": "First"}},
        "get_map": {"with clusters": {"run": known["run_id"]}},
        "compare_runs": {"": compared},
        "export_comparison": {"": compared},
        "export_report": {"": compared},
        "export_run_folders": {"previews": {"previews": True}},
        "find_concepts": {"": {"q": "town 9"}},
        "list_predictions": {"": {}, "of one label": {"label": known["tag"]}},
        "list_examples": {"": {}, "mislabelled": {"mislabelled": True}},
    }
