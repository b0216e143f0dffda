import subprocess
import sys

import pytest

from context_agent._support.errors import InputError
from context_agent.models import local
from context_agent.models.local.hub import choose_gguf
from context_agent.models.local.source import CheckpointFolder, GgufFile, OnHub, parse


def test_a_name_is_a_file_a_folder_or_a_place_on_the_hub(tmp_path, checkpoint):
    file = tmp_path / "my model.bin"
    file.write_bytes(b"GGUF")
    assert parse(str(file)) == GgufFile(path=file)
    assert parse(str(checkpoint)) == CheckpointFolder(path=checkpoint)
    assert parse("a/b-1.7B") == OnHub(repo="a/b-1.7B")
    assert parse("a/b/c/d.Q4_0.gguf") == OnHub(repo="a/b", file="c/d.Q4_0.gguf")


@pytest.mark.parametrize("name", ["", "smol", "a/b/c", "a b/c", "a/b/../c.gguf", "a/b\0"])
def test_a_malformed_name_is_refused(name):
    with pytest.raises(InputError, match=r"does not name a model|no model at"):
        local.check(name)


@pytest.mark.parametrize("name", ["gone.gguf", "models/gone.gguf", "./gone", "~/gone/a.gguf"])
def test_a_missing_path_is_not_taken_for_a_repository(name):
    with pytest.raises(InputError, match="There is no model at"):
        local.check(name)


def test_a_file_or_folder_of_another_kind_is_refused(tmp_path):
    (tmp_path / "page.gguf").write_text("<html>")
    with pytest.raises(InputError, match="not a GGUF file"):
        local.check(str(tmp_path / "page.gguf"))
    with pytest.raises(InputError, match="not a checkpoint"):
        local.check(str(tmp_path))


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "xllamacpp", None)
    with pytest.raises(InputError, match="--extra local"):
        local.check(local.DEFAULT)


@pytest.mark.parametrize("threads", ["0", "-1", "many"])
def test_a_bad_thread_count_is_refused(monkeypatch, threads):
    monkeypatch.setenv("CONTEXT_AGENT_LOCAL_THREADS", threads)
    with pytest.raises(InputError, match="CONTEXT_AGENT_LOCAL_THREADS"):
        local.check(local.DEFAULT)


def test_checking_a_name_imports_nothing_from_the_extra():
    script = (
        "import sys; from context_agent.models import local; local.check(local.DEFAULT);"
        "print({'xllamacpp', 'gguf', 'huggingface_hub', 'loky'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("files", "chosen"),
    [
        (["README.md", "mmproj.gguf", "m-f16.gguf"], "m-f16.gguf"),
        (["m-Q4_0.gguf", "m-Q4_K_M.gguf", "m-Q8_0.gguf"], "m-Q4_K_M.gguf"),
        (["m-q4_k_m-00001-of-00002.gguf", "m-q4_1.gguf", "m-q8_0.gguf"], "m-q4_1.gguf"),
    ],
)
def test_the_only_gguf_or_a_four_bit_one_is_chosen(files, chosen):
    assert choose_gguf(OnHub(repo="a/b"), files) == chosen


@pytest.mark.parametrize("file", [None, "typo.gguf"])
def test_the_ggufs_are_listed_when_none_can_be_chosen(file):
    with pytest.raises(InputError, match=r"f16\.gguf, q8\.gguf"):
        choose_gguf(OnHub(repo="a/b", file=file), ["q8.gguf", "f16.gguf"])
