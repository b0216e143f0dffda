"""A check as it is written in a program file, and the ways in which it can be impossible."""

Form = dict[str, str | int | list[str]]
DEMANDS = ("contains", "starts_with", "ends_with")


def texts(form: Form, *kinds: str) -> list[str]:
    values = [form[kind] for kind in kinds if kind in form]
    return [str(t) for v in values for t in (v if isinstance(v, list | tuple) else [v])]


def clash(one: Form, other: Form) -> bool:
    """Say whether either demands a text that the other forbids."""
    return _forbids(one, other) or _forbids(other, one)


def can_be_met(form: Form) -> bool:
    limits = {key[:3]: n for key, n in form.items() if isinstance(n, int)}
    return max(limits.get("min", 0), 1) <= limits.get("max", 10**9)


def _forbids(forbidding: Form, demanding: Form) -> bool:
    kinds = (*DEMANDS, "occurrences") if "min" in demanding else DEMANDS
    demanded = " ".join(texts(demanding, *kinds)).lower()
    return any(text.lower() in demanded for text in texts(forbidding, "not_contains"))
