"""What a reader assumed or left out reaches the user, on every front."""

import json
from base64 import b64encode
from pathlib import Path
from types import SimpleNamespace

import gradio as gr

from context_agent.ui.uploads import Upload
from context_agent.ui.widgets import Wiring

RUSSIAN = "question,answer\nКак расторгнуть договор?,письмом\n".encode("cp1251")
ASSUMED = "rows.csv is not Unicode, so it was read as Windows-1251"


def test_training_tells_of_the_encoding_and_of_rows_that_it_validates_on(cli, server):
    server.roles["generator"] = lambda call: '{"answer": "письмом"}'
    Path("rows.csv").write_bytes(RUSSIAN)
    ran = cli("playbook", "train", "rows.csv", "--validation", "rows.csv")
    assert ran.err.count(ASSUMED) == 1
    assert ran.err.count("1 of 1 validation rows are also training rows") == 1


def test_a_stray_byte_costs_a_batch_one_row_and_passes_none(cli):
    Path("p.yaml").write_text(
        "name: p\ncriteria:\n- {name: c, check: {not_contains: Kündigung}}", encoding="utf-8"
    )
    Path("rows.csv").write_bytes(("text\n" + "Die Kündigung\n" * 50).encode() + b"caf\xe9\n")
    ran = cli("batch", "rows.csv", "--column=text", "--program=p.yaml", "--eval-only", "--json")
    summary = json.loads(ran.out)
    assert (summary["passed"], summary["failed"], summary["errors"]) == (0, 50, 1)


async def test_the_page_shows_it_under_the_uploads_own_name():
    async def read(event):
        Upload(name="rows.csv", data=b64encode(RUSSIAN)).as_rows("", "")
        return {}

    handlers, alert = [], gr.HTML()
    Wiring(alert)(lambda handle, *_, **__: handlers.append(handle), read, [])
    state = SimpleNamespace(workspace=None, user_name="")
    request = SimpleNamespace(request=SimpleNamespace(state=state))
    updates = await handlers[0](request, SimpleNamespace(_data=None))
    assert f">{ASSUMED}" in updates[alert]
