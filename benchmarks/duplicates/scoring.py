"""Reported pairs against the truth."""

from collections import Counter
from itertools import combinations, groupby

PRECISION = 0.99


def true_relation(pair, truth):
    a, b = truth[pair.a], truth[pair.b]
    if a.photograph == b.photograph:
        return "copy"
    return "another_shot" if a.subject == b.subject else "unrelated"


def wanted_copies(truth):
    """Each edited copy with its original."""
    return {frozenset((name, facts.original)): facts for name, facts in truth.items() if facts.original}


def _called_copies(pairs):
    return {frozenset((pair.a, pair.b)) for pair in pairs if pair.relation != "another_shot"}


def recall(pairs, wanted):
    """A copy that is called another shot is a miss."""
    return len(_called_copies(pairs) & set(wanted)) / len(wanted)


def _precision(counts):
    """Other shots of one subject count neither way."""
    return counts["copy"] / max(1, counts["copy"] + counts["unrelated"])


def at_precision(pairs, truth):
    """The pairs above the lowest score at which precision still holds."""
    ranked = sorted(pairs, key=lambda pair: -pair.score)
    counts, kept = Counter(), 0
    for _, tied in groupby(ranked, key=lambda pair: pair.score):
        counts.update(true_relation(pair, truth) for pair in tied)
        if _precision(counts) >= PRECISION:
            kept = counts.total()
    return ranked[:kept]


def best_recall(pairs, truth):
    """Without the traps too, because a method that falls for them scores next to nothing."""
    untrapped = [pair for pair in pairs if "trap" not in (truth[pair.a].kind, truth[pair.b].kind)]
    wanted = wanted_copies(truth)
    wanted_untrapped = [key for key, facts in wanted.items() if truth[facts.original].kind != "trap"]
    return {
        "with_traps": recall(at_precision(pairs, truth), wanted),
        "without_traps": recall(at_precision(untrapped, truth), wanted_untrapped),
    }


def report(pairs, truth):
    """Figures for all the pairs reported, with no cut-off."""
    wanted = wanted_copies(truth)
    counts = Counter(true_relation(pair, truth) for pair in pairs)
    called_copy = Counter(true_relation(pair, truth) for pair in pairs if pair.relation != "another_shot")
    groups = sorted({group for facts in wanted.values() for group in (facts.kind, *facts.edits)})
    return {
        "images": len(truth),
        "copies": len(wanted),
        "recall": recall(pairs, wanted),
        "precision": _precision(counts),
        "pairs": dict(counts),
        "shots_among_reported_copies": called_copy["another_shot"] / max(1, called_copy.total()),
        "building_shots": _building_shots(pairs, truth),
        "recall_by_group": {
            group: recall(
                pairs, [key for key, facts in wanted.items() if group in (facts.kind, *facts.edits)]
            )
            for group in groups
        },
        "false_pairs": [f"{pair.a} {pair.b}" for pair in pairs if true_relation(pair, truth) == "unrelated"],
        "missed": sorted(" ".join(sorted(key)) for key in set(wanted) - _called_copies(pairs)),
    }


def _building_shots(pairs, truth):
    """What became of the pairs of unedited shots of one building."""
    said = {frozenset((pair.a, pair.b)): pair.relation for pair in pairs}
    shots = [name for name, facts in truth.items() if facts.kind == "building" and not facts.original]
    related = (frozenset((a, b)) for a, b in combinations(shots, 2) if truth[a].subject == truth[b].subject)
    return dict(Counter(said.get(key, "not reported") for key in related))
