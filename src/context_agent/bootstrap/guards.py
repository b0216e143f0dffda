"""The required criteria that hold a text to its draft, or to its material."""

from ..core.criteria import Criterion

# A small judge fails every text on "every fact" or "everything", and guesses at a long wording.
KEEPS_MEANING = Criterion(
    name="keeps_meaning",
    pass_when="The text keeps the facts and rules of the original, apart from requested changes",
    fail_when="The text drops or changes a fact or rule of the original",
    required=True,
    must="be",
    against="draft",
)
FACTS_SUPPORTED = Criterion(
    name="facts_supported",
    pass_when="The text agrees with the material",
    fail_when="The text contradicts the material, or adds a fact that is not there",
    required=True,
    must="be",
    against="sources",
)
# Held to those words, a large writer leaves out all that an expert would add.
ONLY_ASKED_CHANGES = KEEPS_MEANING.model_copy(
    update={
        "fail_when": "The text drops or changes a fact or rule of the original, where the request "
        "gives no reason to. What it adds, clarifies or improves as asked is no fault"
    }
)
CASE_FACTS_SUPPORTED = FACTS_SUPPORTED.model_copy(
    update={
        "fail_when": "The text contradicts the material, or states a fact about this case that "
        "does not follow from it. Sound general knowledge and advice are no fault"
    }
)
GUARDS = {
    "small": (KEEPS_MEANING, FACTS_SUPPORTED),
    "large": (ONLY_ASKED_CHANGES, CASE_FACTS_SUPPORTED),
}
"""For a draft and for material, by the judge's profile."""
