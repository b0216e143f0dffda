import shutil
from pathlib import Path

import pytest

from context_agent import Store

PROGRAM = """\
name: fruit
candidates: 1
criteria:
  - {name: apples, pass_when: It mentions apples, fail_when: It omits apples, required: true}
  - {name: pears, pass_when: It mentions pears, fail_when: It omits pears}
"""


@pytest.fixture
def files(cli):
    def write(contents):
        for name, content in contents.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(content.encode() if isinstance(content, str) else content)

    write({"fruit.yaml": PROGRAM})
    return write


@pytest.fixture
def notes(files):
    """Three notes, which pass two criteria, one and none."""
    files({"in/a.txt": "A: apples, pears.", "in/b.md": "B: apples.", "in/deep/c.txt": "C: none."})


@pytest.fixture
def many(files):
    return lambda count: files({f"in/{n:03}.txt": f"Note {n}." for n in range(count)})


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    """Copying it is quicker than making another."""
    folder = tmp_path_factory.mktemp("store")
    Store(folder / "runs.db").database.close()
    return folder


@pytest.fixture
def batch(cli, files, empty_store):
    shutil.copytree(empty_store, "store")
    return lambda *arguments: cli("batch", "--program", "fruit.yaml", *arguments)


@pytest.fixture
def tree():
    def read(folder):
        found = (path for path in Path(folder).rglob("[!.]*") if path.is_file())
        return {path.relative_to(folder).as_posix(): path.read_text("utf-8") for path in found}

    return read
