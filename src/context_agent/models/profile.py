"""How a model is asked. A large one is given room, and a small one is held by the hand."""

import re
from dataclasses import dataclass
from typing import Literal

ProfileName = Literal["small", "large"]

SMALL_BELOW = 10e9
"""Parameters."""
_SIZE = re.compile(r"(?<![a-z\d.])(?:(\d+)x|e)?(\d+(?:[._]\d+)?)([bm])(?![a-z\d])", re.IGNORECASE)
_RUNS_AT_HOME = "local:", "ollama:"


@dataclass(frozen=True, kw_only=True)
class Profile:
    """The ways of asking that differ by a model's strength. Each role has one for a whole run."""

    name: ProfileName
    """Selects the wording, for a prompt that has two."""
    temperature: float | None
    """For writing. `None` leaves it to the provider."""
    candidates: int
    """In each cycle, unless the program says."""
    needs_schema: bool
    """Its answers are held to a schema, with choices wherever code knows the options."""
    needs_plain_request: bool
    """It answers a tag with tags, so a request that has no data with it goes as it was typed."""
    needs_frame: bool
    """It gets lost in a skill's frontmatter, so code keeps that and it writes the parts."""
    needs_second_look: bool
    """Its first word does not settle a verdict, or whether two lessons differ."""
    keeps_a_ledger: bool
    """It can account for a text claim by claim."""
    can_count: bool
    """Its pass on an exact demand may stand."""
    can_coach: bool
    """Its strategies do the writer more good than harm."""


SMALL = Profile(
    name="small",
    temperature=0.4,  # At llama.cpp's usual 0.8 it rambles.
    candidates=1,
    needs_schema=True,
    needs_plain_request=True,
    needs_frame=True,
    needs_second_look=True,
    keeps_a_ledger=False,
    can_count=False,
    can_coach=False,
)
LARGE = Profile(
    name="large",
    temperature=None,
    candidates=2,
    needs_schema=False,
    needs_plain_request=False,
    needs_frame=False,
    needs_second_look=False,
    keeps_a_ledger=True,
    can_count=True,
    can_coach=True,
)
PROFILES: dict[str, Profile] = {profile.name: profile for profile in (SMALL, LARGE)}


def profile_for(model_name: str, parameters: float | None = None) -> Profile:
    """By the model's size. Of unknown size, it is small if it is likely to run on a laptop."""
    if size := parameters or _size_in(model_name):
        return SMALL if size < SMALL_BELOW else LARGE
    return SMALL if model_name.startswith(_RUNS_AT_HOME) else LARGE


def _size_in(model_name: str) -> float | None:
    """The parameters that a name such as `llama3.2:3b` or `mixtral-8x7b` states."""
    sizes = [
        int(experts or 1) * float(number.replace("_", ".")) * (1e9 if unit in "bB" else 1e6)
        for experts, number, unit in _SIZE.findall(model_name)
    ]
    # "1m" is a context of a million tokens, and not a size.
    return max((size for size in sizes if size >= 50e6), default=None)
