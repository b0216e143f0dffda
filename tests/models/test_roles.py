"""The target: the model that answers rows."""

import pytest
from pydantic_ai.models.test import TestModel

from context_agent import InputError
from context_agent.app.settings import Settings
from context_agent.models.roles import Models

SERVER = "http://127.0.0.1:9/v1"


def address(models, role):
    return models[role].model.base_url.rstrip("/")


def test_the_target_is_the_model_unless_it_is_named_and_answers_at_temperature_zero():
    models = Models(TestModel())
    assert models["target"] is models["generator"]
    assert models.settings_for("target", None, steady=False)["temperature"] == 0


def test_only_a_target_that_is_the_model_shares_the_generators_settings_and_fallback():
    chosen = {"settings": {"generator": {"seed": 1}}, "profile": {"generator": "small"}}
    same = Models("big", base_url=SERVER, fallback_model="spare", **chosen)
    named = Models("big", base_url=SERVER, fallback_model="spare", target_model="a-70b", **chosen)
    assert same.settings_for("target", None, False)["seed"] == 1
    assert "seed" not in named.settings_for("target", None, False)
    assert (same.profile_of("target").name, named.profile_of("target").name) == ("small", "large")
    assert (same.fallback_for("target").name, named.fallback_for("target")) == ("spare", None)


@pytest.mark.parametrize("teacher", ["openrouter:a/b", "openai-responses:gpt-5"])
def test_the_base_url_serves_the_target_beside_another_providers_model(teacher, monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", "one")
    monkeypatch.setenv("OPENAI_API_KEY", "two")
    models = Models(teacher, target_model="llama3", base_url=SERVER)
    assert address(models, "target") == SERVER != address(models, "reflector")


def test_a_teacher_and_a_target_can_be_at_two_servers(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", SERVER)
    monkeypatch.setenv("VLLM_BASE_URL", f"{SERVER}/other")
    models = Models("openai-chat:big", target_model="vllm:small")
    assert (address(models, "curator"), address(models, "target")) == (SERVER, f"{SERVER}/other")


def test_openais_model_is_not_sent_to_the_targets_server_unasked():
    with pytest.raises(InputError, match="openai-responses:gpt-5"):
        Models("openai:gpt-5", target_model="llama3", base_url=SERVER)["target"]


def test_a_resume_with_another_teacher_keeps_the_target_and_its_server():
    kept = Settings.of(model="anthropic:a", target_model="llama3", base_url=SERVER).to_keep()
    resumed = Settings.kept(kept, model="openrouter:a/b")
    assert (resumed.target_model, resumed.base_url) == ("llama3", SERVER)
