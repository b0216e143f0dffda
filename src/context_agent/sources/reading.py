"""From what the user names as a source to its text."""

import asyncio
import re
from pathlib import Path

from .._support.arguments import checks_arguments
from .._support.errors import ConnectionFault, InputError, missing_extra
from ..core.material import Source
from ..files.text import decode, read_bytes
from . import documents, web
from .documents import is_document, parse_document, starts_as_document
from .fhir.client import FhirClient
from .fhir.summary import read_server, summary_of_json

_SCHEME = re.compile(r"fhir:|[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_CREDENTIAL = re.compile(r"(?:.*[-_]|api|access)?(?:key|token|secret|password|sig|signature)")


def is_path(spec: str) -> bool:
    """Whether it names a file, and not a URL or a FHIR query."""
    return not _SCHEME.match(spec)


@checks_arguments
async def read_source(spec: str) -> Source:
    """Read a file, a URL or a `fhir:` query, or raise `InputError`."""
    if is_path(spec):
        return await asyncio.to_thread(_read_file, Path(spec))
    try:
        if spec.lower().startswith("fhir:"):
            return await read_server(FhirClient.from_environment(), spec[len("fhir:") :])
        return await _read_url(spec)
    except ConnectionFault as fault:
        raise InputError(str(fault)) from None


def _read_file(path: Path) -> Source:
    data = read_bytes(path, documents.MAX_BYTES)
    if is_document(path):
        return parse_document(data, path.name, labelled=True)
    if path.suffix.lower() in (".html", ".htm"):
        return _from_html(data, path.name)
    return _from_text(data, path.name)


async def _read_url(spec: str) -> Source:
    url = web.address(spec)
    name = web.shown(url)
    if url.userinfo or any(_CREDENTIAL.fullmatch(each.lower()) for each in url.params):
        raise InputError(
            f"The address of {name} holds a password or a key, and a run's sources are stored. "
            "Download the file, and give that."
        )
    async with web.client_for(url) as client:
        answer = await web.get(client, url)
    if answer.status >= 300:
        raise InputError(f"{name} answered {answer.status}. Check the address.")
    return await asyncio.to_thread(_from_answer, answer, name)


def _from_answer(answer: web.Download, name: str) -> Source:
    data = answer.body
    if starts_as_document(data):
        return parse_document(data, name, labelled=True)
    if "html" in answer.media_type:
        return _from_html(data, name, answer.charset)
    return _from_text(web.recoded(data, answer.charset), name)


def _from_html(data: bytes, name: str, charset: str | None = None) -> Source:
    try:
        from .html import read_html
    except ImportError:
        raise missing_extra("documents", f"Reading the web page {name}") from None
    return read_html(data, name, charset)


def _from_text(data: bytes, name: str) -> Source:
    # FHIR's JSON shrinks to a summary, so it may be larger than other text.
    fhir = summary_of_json(decode(data, name, len(data)).text, name)
    return fhir or Source(name=name, text=decode(data, name).text)
