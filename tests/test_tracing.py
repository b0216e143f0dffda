import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter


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
