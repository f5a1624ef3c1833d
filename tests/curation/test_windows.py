"""Requests to a language model's service fit its window, and one that was truncated is not trusted."""

import pytest

from plugin_core.errors import HoldoverError
from plugin_core.network.llm import CutShort, OverCap, RateLimited, estimated_tokens
from plugin_core.network.llm_services import service_model
from plugin_core.settings import Settings
from tests.support.readers import ask_service
from tests.support.web import Answer

SENTENCE = "The deployment configuration was moved into another repository. "


def chat(read=90):
    return Answer({"choices": [{"message": {"content": "Yes."}}], "usage": {"prompt_tokens": read}})


def as_ollama(site, trained):
    site.routes["/api/show"] = Answer({"model_info": {"general.architecture": "q", "q.context_length": trained}})
    site.routes["/api/chat"] = Answer({"message": {"content": "Yes."}, "prompt_eval_count": 90, "eval_count": 2})


def filling(room):
    return SENTENCE * (room * 3 // len(SENTENCE) - 1)


@pytest.mark.parametrize(("llm", "path"), [("ollama:m", ""), ("ollama:m", "/v1"), ("openai:m", "/v1")])
@pytest.mark.parametrize(("trained", "chosen", "window"), [(131_072, 0, 16_384), (8_192, 0, 8_192), (8_192, 4e3, 4e3)])
def test_ollama_is_told_the_window_and_not_to_truncate(site, tmp_path, llm, path, trained, chosen, window):
    as_ollama(site, trained)
    settings = {"llm": llm, "llm_url": site.url + path, "llm_window": chosen}
    room = service_model(Settings(**settings)).room
    assert ask_service(tmp_path, filling(room), **settings) == "Yes."
    asked = site.requests[-1]["json"]
    assert (asked["options"]["num_ctx"], asked["truncate"], asked["shift"]) == (window, False, False)
    assert room / 3 - 1 <= asked["options"]["num_predict"] <= window - room and room > 0.7 * window


@pytest.mark.parametrize(
    ("path", "answer", "window"),
    [
        ("/props", {"default_generation_settings": {"n_ctx": 12_000}}, 12_000),
        ("/v1/models", {"data": [{"id": "other", "max_model_len": 99}, {"id": "m", "max_model_len": 8_000}]}, 8_000),
        ("/api/v0/models", {"data": [{"id": "m", "loaded_context_length": 6_000}]}, 6_000),
        ("/v1/models", {"data": [{"id": "m"}, 7]}, 4_096),
        ("/props", "<html>", 4_096),
        ("/api/show", {"model_info": {"llama.context_length": 8_192}}, 4_096),
    ],
)
def test_a_local_server_is_asked_for_its_window_and_else_has_a_small_one(site, tmp_path, path, answer, window):
    site.routes = {path: Answer(answer), "/v1/chat/completions": chat()}
    settings = {"llm": "openai:m", "llm_url": f"{site.url}/v1"}
    room = service_model(Settings(**settings)).room
    assert 0.7 * window < room < 0.75 * window
    ask_service(tmp_path, filling(room), **settings)
    assert estimated_tokens(filling(room)) + site.requests[-1]["json"]["max_tokens"] < window
    asked = len(site.requests)
    with pytest.raises(CutShort, match="llm_window"):
        ask_service(tmp_path, filling(window), **settings)
    assert len(site.requests) == asked


def test_a_hosted_service_has_room_for_a_full_review_and_its_name_holds_no_password():
    model = service_model(Settings(llm="openai:m", llm_url="https://ann:hunter2@models.example.com/v1"))
    assert model.room > 9_000 and model.name == "m, at models.example.com"


@pytest.mark.parametrize(
    "answer", [chat(4_096), chat(2_500), Answer({"error": "the input exceeds the context length"}, status=400)]
)
def test_a_truncated_input_is_noticed(site, tmp_path, answer):
    settings = {"llm": "openai:m", "llm_url": site.url, "llm_window": 32_000}
    site.routes["/chat/completions"] = answer
    with pytest.raises(CutShort, match="too long"):
        ask_service(tmp_path, SENTENCE * 400, **settings)
    site.routes["/chat/completions"] = chat(4_400)
    assert ask_service(tmp_path, SENTENCE * 400, **settings) == "Yes."


def test_an_absent_ollama_a_rate_limit_and_the_cap_are_told_apart(site, tmp_path):
    with pytest.raises(HoldoverError, match="ollama pull m"):
        ask_service(tmp_path, llm="ollama:m", llm_url=site.url)
    site.routes["/chat/completions"] = Answer(status=429, headers={"Retry-After": "7200"})
    with pytest.raises(OverCap):
        ask_service(tmp_path, llm="openai:m", llm_url=site.url, llm_daily_tokens=100)
    with pytest.raises(RateLimited) as raised:
        ask_service(tmp_path, llm="openai:m", llm_url=site.url)
    assert raised.value.seconds == 7_200


@pytest.mark.parametrize("text", ["以后请用中文回答", "これからは日本語で答えてください"])
def test_chinese_and_japanese_count_for_more_than_a_token_a_character(text):
    assert estimated_tokens(text) >= 1.5 * len(text)
