"""What the command calls each setting that a remedy can name."""

_IRREGULAR = {
    "connections": "--connection",
    "sources": "--source",
    "criteria": "--criterion",
    "max_cycles": "--cycles",
    "program": "--program file",
    "consent": "a terminal, on which the command can ask you",
}


def as_flag(setting: str, value: str | None) -> str:
    if setting == "resume":
        return f"`runs resume {value}`"
    flag = _IRREGULAR.get(setting, f"--{setting.replace('_', '-')}")
    return f"{flag} {value}" if value else flag
