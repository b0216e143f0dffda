"""Turn a source into a GGUF file on this machine, doing the slow part only once."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from context_agent._support.errors import InputError
from context_agent.models.local import hub
from context_agent.models.local.convert import convert
from context_agent.models.local.messages import Progress
from context_agent.models.local.source import CheckpointFolder, GgufFile, OnHub, Source


def prepare(source: Source, progress: Progress) -> Path:
    """Once this has succeeded for a source, it needs no network."""
    if isinstance(source, GgufFile):
        return source.path
    converted = user_cache_path("context-agent") / "models" / f"{_cache_name(source)}.gguf"
    # A downloaded GGUF stays in the hub's cache, which other programs share. This says where.
    pointer = converted.with_suffix(".path")
    with _turn(converted, progress):
        if converted.exists():
            return converted
        if pointer.exists() and (known := Path(pointer.read_text("utf-8"))).is_file():
            return known
        if isinstance(source, CheckpointFolder):
            return _convert(source.path, source.path.name, converted, progress)
        fetched = hub.fetch(source, progress)
        if fetched.is_dir():
            return _convert(fetched, source.repo, converted, progress)
        pointer.write_text(str(fetched), "utf-8")
        return fetched


def _cache_name(source: CheckpointFolder | OnHub) -> str:
    if isinstance(source, OnHub):
        return "--".join(filter(None, (source.repo, source.file))).replace("/", "--")
    # A checkpoint that is trained further in the same folder is another model.
    files = sorted((str(f), f.stat().st_mtime_ns) for f in source.path.iterdir() if f.is_file())
    return f"{source.path.name}-{hashlib.sha256(repr(files).encode()).hexdigest()[:12]}"


@contextmanager
def _turn(model: Path, progress: Progress) -> Iterator[None]:
    model.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(model.with_suffix(".lock"))
    try:
        lock.acquire(timeout=1)
    except Timeout:
        progress("Waiting for another process that is preparing this model", None)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _convert(folder: Path, name: str, out: Path, progress: Progress) -> Path:
    message = f"Converting {name} to four bits (once)"
    progress(message, 0)
    # One fixed name, so that the next attempt overwrites what a killed one left.
    partial = out.with_suffix(".part")
    try:
        convert(folder, name, partial, lambda fraction: progress(message, fraction))
        return partial.replace(out)
    except InputError:
        raise
    except (ValueError, KeyError, FileNotFoundError) as error:
        raise InputError(
            f"The checkpoint in {folder} is damaged or incomplete ({error}). Download it again."
        ) from error
    except OSError as error:
        raise InputError(
            f"Cannot write the converted model to {out.parent}: {error.strerror or error}. "
            "It needs free space of a third of the checkpoint's size."
        ) from error
    finally:
        partial.unlink(missing_ok=True)
