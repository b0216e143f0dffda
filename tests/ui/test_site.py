import asyncio

from scripted import Server

from context_agent.app.jobs.playbook import PlaybookJob
from context_agent.app.jobs.refine import RefineJob
from context_agent.app.output import Output
from context_agent.app.settings import Settings
from context_agent.playbook.program import PlaybookProgram
from context_agent.rows.reading import Row
from context_agent.ui.settings import PageSettings
from context_agent.ui.site import Site


async def test_only_a_training_goes_to_the_server_for_playbooks(server, fruit, monkeypatch):
    monkeypatch.setenv("ACE_EMBEDDER", "none")
    other = Server()
    other.intercept = lambda call: "{}"
    settings = Settings.of(model="scripted", base_url=server.url)
    workspace = Site.of(settings, PageSettings.of(), None, other.url).workspace(None)

    async def calls_after(job):
        await workspace.start(workspace.prepare(job, "scripted"))
        while workspace.live_runs:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        return len(server.calls), len(other.calls)

    training = PlaybookProgram(name="t", playbook="p", rows=[Row(question="Why?", answer="So")])
    here, there = await calls_after(PlaybookJob.of(training, Output()))
    here_later, there_later = await calls_after(RefineJob(program=fruit))
    other.close()
    assert here == 0 < here_later
    assert there_later == there > 0
