"""What the model repository and the embedder agree on."""

INPUT, TOKENS = "pixels", "tokens"
TOKENIZER = "tokenizer"
"""A text model's second output: the tokenizer's file, deflated. The services then need no way to the hub."""
OWN_PREFIX = "own-"
URGENT, BULK = 1, 2
"""Priority levels; Triton serves the lower number first."""
QUEUE_SECONDS = {URGENT: 5, BULK: 30}
"""How long a call may wait for its turn before Triton refuses it."""


def served_name(name: str, precision: str) -> str:
    return f"{name}-float32" if precision == "float32" else name


def own_name(revision: str) -> str:
    """By content, so that a name which is deleted and used again is never answered by the old file."""
    return f"{OWN_PREFIX}{revision}"


def text_name(name: str) -> str:
    return f"{name}-text"


def output_name(revision: str) -> str:
    """A call asks for its output by name, so Triton refuses it once the revision has changed."""
    return f"vectors_{revision.replace('-', '_')}"
