import re

from deeptag.core.fetching import Licence

# Whole names, so that NonCommercial and NoDerivatives variants are `other`.
_NAMES: dict[Licence, str] = {
    "cc0": r"cc0\b.*|cc zero",
    "public-domain": r"public domain\b.*|pdm?\b.*",
    "cc-by": r"cc by( \d.*)?",
    "cc-by-sa": r"cc by sa( \d.*)?",
    "free-art": r"fal\b.*|free art licen[cs]e.*",
    "gfdl": r"gfdl\b.*",
}


def licence_family(name: str) -> Licence:
    spelt = re.sub(r"[\s_-]+", " ", name.lower()).strip()
    return next((family for family, pattern in _NAMES.items() if re.fullmatch(pattern, spelt)), "other")
