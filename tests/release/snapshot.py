"""The release's working folder and store, put back in another folder and on another port."""

import hashlib
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

FILES = Path(__file__).with_name("files")
FIXTURES = Path(__file__).with_name("fixtures")
FOLDER, SERVER = "@FOLDER@", "@SERVER@"


def restore(folder, url):
    """Fill the folder as the release left it. Returns what the release said about its store."""
    shutil.copytree(FILES, folder, dirs_exist_ok=True)
    shutil.copytree(FIXTURES / "out", folder / "out")
    (folder / "store").mkdir()
    with closing(sqlite3.connect(folder / "store" / "runs.db")) as database:
        database.executescript(_moved("store.sql", folder, url))
    return json.loads(_moved("recorded.json", folder, url))


def _moved(name, folder, url):
    def filled(text):
        return text.replace(FOLDER, str(folder)).replace(SERVER, url)

    text = filled((FIXTURES / name).read_text("utf-8"))
    # A batch's id and its items' ids are hashes of texts that hold the folder. These are the
    # texts that the release hashed, so the ids become those that it would have made here.
    for old, hashed in json.loads((FIXTURES / "hashed.json").read_text("utf-8")).items():
        text = text.replace(old, hashlib.sha256(filled(hashed).encode()).hexdigest()[: len(old)])
    return text


def lost(before, now, path="$"):
    """Each value of `before` that `now` lacks or has changed. New fields are no loss."""
    if isinstance(before, dict) and isinstance(now, dict):
        return [
            loss
            for key, value in before.items()
            for loss in (
                lost(value, now[key], f"{path}.{key}") if key in now else [f"{path}.{key} is gone"]
            )
        ]
    if isinstance(before, list) and isinstance(now, list) and len(before) == len(now):
        pairs = enumerate(zip(before, now, strict=True))
        return [loss for index, pair in pairs for loss in lost(*pair, f"{path}[{index}]")]
    return [] if before == now else [f"{path} was {before!r}, and is {now!r}"]
