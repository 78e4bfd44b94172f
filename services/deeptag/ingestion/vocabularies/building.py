from collections.abc import Hashable

from deeptag.core import limits, vocabularies
from deeptag.core.errors import TooLarge
from deeptag.core.fields import composed
from deeptag.core.vocabularies import NameKind, Thesaurus

_WARNINGS_KEPT = 100


class ThesaurusBuilder:
    """Numbers concepts by whatever their file identifies them with."""

    def __init__(self) -> None:
        self.thesaurus = Thesaurus()
        self._numbers: dict[Hashable, int] = {}
        self._names = 0

    def __contains__(self, key: Hashable) -> bool:
        return key in self._numbers

    def name(self, key: Hashable, kind: NameKind, text: str, language: str | None = None) -> None:
        text = composed(" ".join(text.replace("\x00", "").split()))
        if len(text) > limits.TEXT_LENGTH:
            self.warn(f"'{text[:60]}...' is longer than {limits.TEXT_LENGTH} characters")
            text = text[: limits.TEXT_LENGTH]
        if text:
            self._names += 1
            self.thesaurus.names[self._number(key)].append((kind, text, language and language.lower()[:64]))
        if self._names > vocabularies.NAMES:
            raise TooLarge(f"a vocabulary may have at most {vocabularies.NAMES:,} labels")

    def link(self, key: Hashable, parent: Hashable) -> None:
        """Both must have a name."""
        if key != parent and key in self and parent in self:
            self.thesaurus.parents.setdefault(self._number(key), []).append(self._number(parent))

    def warn(self, warning: str) -> None:
        if len(self.thesaurus.warnings) < _WARNINGS_KEPT:
            self.thesaurus.warnings.append(warning)

    def finished(self) -> Thesaurus:
        self.thesaurus.names = [list(dict.fromkeys(names)) for names in self.thesaurus.names]
        return self.thesaurus

    def _number(self, key: Hashable) -> int:
        if key not in self._numbers:
            if len(self._numbers) == vocabularies.CONCEPTS:
                raise TooLarge(f"a vocabulary may have at most {vocabularies.CONCEPTS:,} concepts")
            self._numbers[key] = len(self._numbers)
            self.thesaurus.names.append([])
        return self._numbers[key]
