"""A loopback server that answers as a test tells it to, and the replies that providers send."""

import asyncio
import json
from contextlib import suppress
from typing import NamedTuple

from holoeval.models.base import TryAgain, open_model
from holoeval.models.spec import ModelSpec
from holoeval.records import Message, Request
from tests.support.loopback import Handler, LoopbackServer


class Raw(NamedTuple):
    status: int
    body: object = b""
    headers: dict | None = None


class Seen(NamedTuple):
    path: str
    headers: dict
    body: dict


HANG_UP = object()


class ScriptedServer(LoopbackServer):
    """`script` is a reply, or a function from a request's body to one. A reply is JSON, `Raw` or HANG_UP."""

    def __init__(self, script):
        super().__init__(_Handler)
        self.script = script
        self.seen = []
        self.url = self.origin

    @property
    def bodies(self):
        return [seen.body for seen in self.seen]

    def model(self, provider="openai", name="m", path="", **spec):
        return open_model(
            ModelSpec(label="m", provider=provider, name=name, base_url=self.url + path, **spec)
        )


class _Handler(Handler):
    def do_POST(self):
        body = self.read_json()
        self.server.seen.append(Seen(self.path, {k.lower(): v for k, v in self.headers.items()}, body))
        script = self.server.script
        reply = script(body) if callable(script) else script
        if reply is HANG_UP:
            return
        status, content, headers = reply if isinstance(reply, Raw) else Raw(200, reply)
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        usual = {"Content-Type": "application/json", "Content-Length": len(content), "Connection": "close"}
        with suppress(ConnectionError):
            self.send_head(status, usual | (headers or {}))
            self.wfile.write(content)


def question(text="Capital of France?", **settings):
    return Request((Message.of("user", text),), **({"max_tokens": 10} | settings))


def ask_all(model, requests):
    """All at once, each resent for as long as the model adjusts what it sends."""

    async def one(request):
        for _ in range(20):
            try:
                return await model.answer(request)
            except TryAgain as again:
                if again.kind != "adjusted":
                    raise
        raise AssertionError("The model never stopped adjusting.")

    async def main():
        try:
            return await asyncio.gather(*map(one, requests))
        finally:
            await model.close()

    return asyncio.run(main())


def ask(model, request=None, **settings):
    return ask_all(model, [request or question(**settings)])[0]


def token(text, logprob, *alternatives, data=None):
    def entry(text, logprob):
        return {"token": text, "logprob": logprob, "bytes": list(data or text.encode())}

    return entry(text, logprob) | {"top_logprobs": [entry(*other) for other in alternatives]}


def chat_reply(content="Paris", finish="stop", tokens=None, usage=None, **message):
    choice = {
        "index": 0,
        "finish_reason": finish,
        "message": {"role": "assistant", "content": content, **message},
        "logprobs": None if tokens is None else {"content": tokens},
    }
    usage = {"prompt_tokens": 7, "completion_tokens": 2} | (usage or {})
    usage.setdefault("total_tokens", usage["prompt_tokens"] + usage["completion_tokens"])
    return {
        "id": "1",
        "object": "chat.completion",
        "created": 1,
        "model": "m-1",
        "choices": [choice],
        "usage": usage,
    }


def text_reply(*choices):
    """Each choice is a text and its legacy log-probabilities."""
    return {
        "id": "1",
        "object": "text_completion",
        "created": 1,
        "model": "m-1",
        "choices": [
            {"index": index, "finish_reason": "stop", "text": text, "logprobs": logprobs}
            for index, (text, logprobs) in enumerate(choices)
        ],
        "usage": {"prompt_tokens": 7, "completion_tokens": 2, "total_tokens": 9},
    }


def error(status, message, headers=None, **fields):
    return Raw(status, {"error": {"message": message, "type": "invalid_request_error", **fields}}, headers)
