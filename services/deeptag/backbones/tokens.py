"""From a phrase to the tokens that a text tower was trained on."""

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from deeptag.backbones.registry import TextTower
from deeptag.core.fields import composed


class Phrases:
    def __init__(self, tower: TextTower, rules: bytes) -> None:
        self._tokenizer = Tokenizer.from_buffer(rules)
        self._tokenizer.encode_special_tokens = True  # A typed "<eos>" stays text.
        self._tokenizer.enable_truncation(tower.length)
        self._tokenizer.enable_padding(length=tower.length)

    def tokens(self, text: str) -> NDArray[np.int32]:
        """A batch of one. The training texts were in lower case, which the published rules do not see to."""
        return np.array([self._tokenizer.encode(" ".join(composed(text).lower().split())).ids], np.int32)
