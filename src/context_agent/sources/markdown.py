"""How list numbers and table cells are written, the same for Word files and web pages."""

# An empty cell would say that a value merged over "Morning" and "Evening" is for the morning only.
MERGED_WITH_LEFT = "←"
MERGED_WITH_ABOVE = "↑"

_ROMAN = {"M": 1000, "CM": 900, "D": 500, "CD": 400, "C": 100, "XC": 90, "L": 50, "XL": 40}
_ROMAN |= {"X": 10, "IX": 9, "V": 5, "IV": 4, "I": 1}


def cell_text(text: str) -> str:
    """On one line, and with no bar that would start another cell."""
    return " ".join(text.split()).replace("|", r"\|")


def numeral(number: int, style: str) -> str:
    """`style` is how the first item looks: 1, 01, a, A, i or I."""
    if style in ("a", "A") and 0 < number <= 26:
        return chr(ord(style) + number - 1)
    if style in ("i", "I") and 0 < number < 4000:
        written = ""
        for letters, value in _ROMAN.items():
            times, number = divmod(number, value)
            written += letters * times
        return written if style == "I" else written.lower()
    return f"{number:02}" if style == "01" else str(number)
