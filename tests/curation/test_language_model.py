"""The optional language model, against a scripted server."""

import pytest

from plugin_core.errors import HoldoverError
from tests.support.talk import converse
from tests.support.web import Answer


@pytest.fixture(params=["openai", "anthropic"])
def script(request, holdover, site, monkeypatch):
    """A list of replies to come. Each is an Answer, or a function from the question to the reply's text."""
    replies = []

    def answer(sent):
        if isinstance(reply := replies.pop(0), Answer):
            return reply
        text = reply(sent["messages"][-1]["content"])
        if request.param == "openai":
            return Answer(
                {"choices": [{"message": {"content": text}}], "usage": {"prompt_tokens": 90, "completion_tokens": 10}}
            )
        return Answer({"content": [{"type": "text", "text": text}], "usage": {"input_tokens": 90, "output_tokens": 10}})

    site.routes = {"/chat/completions" if request.param == "openai" else "/messages": answer}
    holdover.env["MY_KEY"] = "dummy"
    monkeypatch.setenv("MY_KEY", "dummy")
    holdover.configure(
        f'llm = "{request.param}:small"\nllm_url = "{site.url}"\nllm_key_variable = "MY_KEY"\nllm_window = 32000\n'
    )
    return replies


def also_configure(holdover, line):
    holdover.configure((holdover.root / "config.toml").read_text() + line)


def test_find_and_ask_survive_bad_replies_and_keep_to_the_cap(holdover, script, site):
    id = holdover.ask("remember", text="ERR_KELP means that the tide table is stale.")["id"]
    script.append(lambda _: '["ERR_KELP", 3]')
    assert [hit["id"] for hit in holdover.json("recall", "--reword", "zxqv")["hits"]] == [id]

    script += [lambda _: "I would rather not.", lambda _: f"It is stale [{id}], and wet [naaaaaaaaaaaa]."]
    answer = holdover.json("ask", "what is ERR_KELP?")
    assert answer["answer"] == f"It is stale [{id}], and wet [no such memory]."
    assert [each["id"] for each in answer["citations"]] == [id]

    for reply, cause in ((Answer("<html>"), "JSON"), (Answer({"choices": []}), "no text"), (Answer(status=401), "401")):
        script.append(reply)
        assert cause in holdover.run("recall", "--reword", "kelp", check=False).stderr

    also_configure(holdover, "llm_daily_tokens = 500")
    asked = len(site.requests)
    assert "llm_daily_tokens" in holdover.run("ask", "kelp", check=False).stderr and len(site.requests) == asked
    assert holdover.json("stats")["llm"]["cap"] == 500


def test_it_is_off_by_default(holdover):
    holdover.ask("remember", text="Something to find.")
    for command in (["recall", "--reword", "something"], ["ask", "something"]):
        assert "Set `llm`" in holdover.run(*command, check=False).stderr


def test_reasoning_gets_room_and_neither_a_cut_reply_nor_a_refusal_counts(holdover, script, site):
    def cut(text):
        choice = {"message": {"content": text}, "finish_reason": "length"}
        content = [{"type": "thinking", "thinking": "Hm."}, *([{"type": "text", "text": text}] if text else [])]
        return Answer(
            {"choices": [choice], "content": content, "stop_reason": "max_tokens", "usage": {"total_tokens": 7}}
        )

    def spent():
        return holdover.ask("stats")["llm"]["tokens_today"]

    holdover.run("stats")
    converse(holdover, "one", "Move the queue from Redis to NATS.", "The queue is on NATS now.")
    script.append(Answer(status=401))
    with pytest.raises(HoldoverError, match="401"):
        holdover.ask("find", query="zxqv")
    assert spent() == 0

    script += [cut(None), lambda _: '<think>[1]</think>["NATS"]']
    assert holdover.ask("find", query="zxqv")["hits"] and spent() == 107
    first, second = (request["json"]["max_tokens"] for request in site.requests[-2:])
    assert 4_000 < first < second
