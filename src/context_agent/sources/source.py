"""A document that the writer and the judge may rely on."""

from ..frozen import Frozen


class Source(Frozen):
    """A named document, as text."""

    name: str
    text: str
    left_out: str = ""
    """What the document has and the text lacks, in a sentence for the user."""
