"""Read a request's explicit rules about the result, as checks that code can decide.

The core of a rule is found wherever it stands in a sentence. The loop chases a wrong check, so
any sign that the rule is not about the whole result drops it, and leaves it to the judge.
English only.
"""

from .coverage import sole_check
from .demands import is_exact, other_demands
from .grounding import why_ungrounded
from .reader import Rule, read_rules

__all__ = ["Rule", "is_exact", "other_demands", "read_rules", "sole_check", "why_ungrounded"]
