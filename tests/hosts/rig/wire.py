"""A scripted answer, spelled in each model API's wire format."""

import json
from dataclasses import dataclass

MODEL_NAME = "scripted-model"
CONTEXT_TOKENS = 128_000


@dataclass(frozen=True)
class Answer:
    """Text, or a call to a tool. A large `input_tokens` makes a host compact by itself."""

    text: str = ""
    tool: str | None = None
    arguments: dict | None = None
    input_tokens: int = 100


@dataclass(frozen=True)
class Response:
    content_type: str
    body: str


def as_json(value):
    return Response("application/json", json.dumps(value))


def as_named_events(*events):
    stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return Response("text/event-stream", stream)


def anthropic_messages(answer, number, request_body):
    if answer.tool:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": answer.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(answer.arguments)}
    else:
        block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": answer.text}
    message = {
        "id": f"msg_{number}",
        "type": "message",
        "role": "assistant",
        "model": request_body["model"],
        "content": [],
        "stop_reason": None,
        "usage": {"input_tokens": answer.input_tokens, "output_tokens": 1},
    }
    stop_reason = "tool_use" if answer.tool else "end_turn"
    return as_named_events(
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": {"output_tokens": 5}},
        {"type": "message_stop"},
    )


def openai_responses(answer, number, request_body):
    if answer.tool:
        namespace, _, name = answer.tool.rpartition("/")
        arguments = json.dumps(answer.arguments)
        item = {"type": "function_call", "call_id": f"call_{number}", "name": name, "arguments": arguments}
        if namespace:
            item["namespace"] = namespace
    else:
        content = [{"type": "output_text", "text": answer.text}]
        item = {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content}
    usage = {"input_tokens": answer.input_tokens, "output_tokens": 5, "total_tokens": answer.input_tokens + 5}
    return as_named_events(
        {"type": "response.created", "response": {"id": f"resp_{number}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}},
    )


def openai_chat_completions(answer, number, request_body):
    message = {"role": "assistant", "content": answer.text or None}
    if answer.tool:
        function = {"name": answer.tool, "arguments": json.dumps(answer.arguments)}
        message["tool_calls"] = [{"index": 0, "id": f"call_{number}", "type": "function", "function": function}]
    ending = {"index": 0, "finish_reason": "tool_calls" if answer.tool else "stop"}
    usage = {"prompt_tokens": answer.input_tokens, "completion_tokens": 5, "total_tokens": answer.input_tokens + 5}
    header = {"id": f"chat_{number}", "created": 0, "model": MODEL_NAME}
    if not request_body.get("stream"):
        choices = [{**ending, "message": message}]
        return as_json({**header, "object": "chat.completion", "choices": choices, "usage": usage})
    header["object"] = "chat.completion.chunk"
    chunks = [
        json.dumps({**header, "choices": [{"index": 0, "delta": message, "finish_reason": None}]}),
        json.dumps({**header, "choices": [{**ending, "delta": {}}], "usage": usage}),
        "[DONE]",
    ]
    return Response("text/event-stream", "".join(f"data: {chunk}\n\n" for chunk in chunks))


def gemini_content(answer, number, request_body):
    part = {"functionCall": {"name": answer.tool, "args": answer.arguments}} if answer.tool else {"text": answer.text}
    usage = {"promptTokenCount": answer.input_tokens, "totalTokenCount": answer.input_tokens + 5}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return as_json({"candidates": [candidate], "usageMetadata": usage})


def gemini_stream(answer, number, request_body):
    return Response("text/event-stream", f"data: {gemini_content(answer, number, request_body).body}\n\n")


FORMATS = {
    "generateContent": gemini_content,
    "streamGenerateContent": gemini_stream,
    "/v1/messages": anthropic_messages,
    "/v1/responses": openai_responses,
    "/v1/chat/completions": openai_chat_completions,
}
FIXED_RESPONSES = {
    "/v1/messages/count_tokens": as_json({"input_tokens": 100}),
    "/v1/models": as_json({"object": "list", "data": [{"id": MODEL_NAME, "context_length": CONTEXT_TOKENS}]}),
}
