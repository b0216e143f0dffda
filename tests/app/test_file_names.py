from pathlib import Path

import pytest


@pytest.mark.parametrize("flag", ["--input", "--source", "--output"])
def test_a_file_name_that_is_not_utf_8_is_refused_before_anything_is_spent(cli, server, flag):
    Path("caf\udce9.txt").write_text("Our shop.")
    ran = cli("Improve this note", flag, "caf\udce9.txt")
    assert (ran.code, server.calls) == (2, [])
    assert "not UTF-8" in ran.err
