"""Sending the command's spans where OpenTelemetry's own variables say."""

from functools import cache

from .._support.errors import missing_extra


@cache
def start_tracing() -> None:
    try:
        from opentelemetry import trace
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
    except ImportError:
        raise missing_extra("tracing", "Tracing") from None

    provider = TracerProvider(resource=Resource.create({"service.name": "context-agent"}))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    trace.set_tracer_provider(provider)
