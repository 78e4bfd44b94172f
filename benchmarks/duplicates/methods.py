"""Ways of getting scored pairs from a folder of pictures."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from deeptag.search.verification.candidates import NEIGHBOURS, WORD_NEIGHBOURS
from deeptag.search.verification.comparison import compare
from deeptag.search.verification.words import WordIndex, words_of

BASELINE_PAIRS = 5000


@dataclass(frozen=True)
class Pair:
    a: str
    b: str
    relation: str
    score: float


def by_command(folder):
    """The product itself: `deeptag add`, then `deeptag duplicates`."""
    with TemporaryDirectory() as data:
        for command in ["add", "benchmark", folder], ["duplicates", "benchmark"]:
            program = [Path(sys.executable).with_name("deeptag"), *command, "--data", data, "--json"]
            output = subprocess.run(program, check=True, stdout=subprocess.PIPE).stdout
    pairs = json.loads(output)["pairs"]
    return [
        Pair(pair["a"]["filename"], pair["b"]["filename"], pair["relation"], pair["score"]) for pair in pairs
    ]


def candidate_pairs(features):
    cosines = features.vectors @ features.vectors.T
    np.fill_diagonal(cosines, -1)
    words = [words_of(fingerprint) for fingerprint in features.fingerprints]
    index, pairs = WordIndex(words), set()
    for a, row in enumerate(cosines):
        nearest = np.argsort(-row)[:NEIGHBOURS].tolist()
        others = nearest + index.nearest(words[a], WORD_NEIGHBOURS + 1)
        pairs |= {(min(a, b), max(a, b)) for b in others if a != b}
    return sorted(pairs)


def by_verification(features):
    """The same steps as the product's sweep, in this process."""
    return [
        Pair(features.names[a], features.names[b], match.relation, match.score)
        for a, b in candidate_pairs(features)
        if (match := compare(features.fingerprints[a], features.fingerprints[b]))
    ]


def by_cosine(features):
    return _best_pairs(features.names, features.vectors @ features.vectors.T)


def by_phash(folder):
    from imagededup.methods import PHash

    paths, hasher = sorted(folder.iterdir()), PHash(verbose=False)
    hashes = np.array([np.unpackbits(bytearray.fromhex(hasher.encode_image(path))) for path in paths])
    return _best_pairs([path.name for path in paths], _equal_bits(hashes, hashes))


def by_pdq(folder):
    """The best of the eight turns and reflections."""
    import pdqhash

    paths = sorted(folder.iterdir())
    hashes = np.array([pdqhash.compute_dihedral(np.array(Image.open(path)))[0] for path in paths])
    equal = np.max([_equal_bits(hashes[:, 0], hashes[:, turn]) for turn in range(8)], axis=0)
    return _best_pairs([path.name for path in paths], np.maximum(equal, equal.T))


def _equal_bits(ours, theirs):
    return (1 + (2.0 * ours - 1) @ (2.0 * theirs - 1).T / ours.shape[1]) / 2


def _best_pairs(names, scores):
    rows, columns = np.triu_indices(len(names), 1)
    best = np.argsort(-scores[rows, columns])[:BASELINE_PAIRS]
    return [
        Pair(names[a], names[b], "copy", float(scores[a, b]))
        for a, b in zip(rows[best], columns[best], strict=True)
    ]
