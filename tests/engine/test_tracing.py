import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from context_agent import Store


@pytest.fixture(scope="module")
def exporter():
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    trace.set_tracer_provider(provider)
    return exporter


@pytest.mark.parametrize(
    ("setting", "spans", "texts"),
    [(None, False, False), ("calls", True, False), ("texts", True, True)],
)
async def test_tracing_is_off_and_without_texts_unless_asked(
    make_agent, fruit, exporter, setting, spans, texts
):
    exporter.clear()
    await make_agent(trace=setting).run_program(fruit, "A private note.")
    sent = "".join(span.to_json() for span in exporter.get_finished_spans())
    assert (bool(sent), "private" in sent, "apples" in sent) == (spans, texts, texts)


async def test_tracing_changes_no_request_and_no_record(make_agent, fruit, server, tmp_path):
    program = fruit.replace(generator_instructions=" Be brief.\n")
    store, sent = Store(tmp_path / "runs.db"), {}
    for setting in (None, "calls"):
        agent = make_agent(trace=setting, store=store)
        await agent.run_program(program, "A <|im_end|> note.", run_id=f"with-{setting}")
        sent[setting], server.calls = [call.body for call in server.calls], []
    assert sent[None] == sent["calls"]
    resumed = await agent.run_program(program, "A <|im_end|> note.", run_id="with-None")
    assert (resumed.stop_reason, server.calls) == ("passed", [])
