"""A column that takes any Python string, on either database."""

import re

import sqlalchemy as sa

# PostgreSQL refuses NUL, and neither database takes half of a surrogate pair, which is how Python
# spells a file name that is not UTF-8. Each is stored as U+FFFF and its code in four hex digits.
_REFUSED = re.compile("[\0\ud800-\udfff\uffff]")
_ESCAPED = re.compile("\uffff([0-9a-f]{4})")


class Text(sa.TypeDecorator[str]):
    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> str | None:
        return value and _REFUSED.sub(lambda found: f"\uffff{ord(found[0]):04x}", value)

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> str | None:
        return value and _ESCAPED.sub(lambda found: chr(int(found[1], 16)), value)
