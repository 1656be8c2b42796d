"""The real LiteLLM library, pointed at a loopback server."""

import socket

import pytest

from holoeval.models.base import TryAgain, open_model
from holoeval.models.spec import parse_model
from holoeval.records import IncompleteError, InputError, Token, Usage
from tests.support.scripted_server import ask, chat_reply, error, text_reply, token

KEY = "sk-test-0123456789abcdef"


@pytest.fixture
def through_litellm(serve, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)

    def start(script, **spec):
        server = serve(script)
        return server, server.model("litellm", name="openai/m", path="/v1", **spec)

    return start


def test_a_chat_reply_and_no_key_for_a_server_given_by_url(through_litellm, capsys):
    server, model = through_litellm(chat_reply("A", tokens=[token("A", -0.5)], reasoning_content="Hmm."))
    reply = ask(model, logprobs=True, stop=("\n",))
    assert (reply.text, reply.reasoning, reply.tokens, reply.usage) == (
        "A",
        "Hmm.",
        (Token("A", -0.5),),
        Usage(7, 2),
    )
    assert KEY not in str(server.seen)
    assert (server.bodies[0]["max_tokens"], server.bodies[0]["stop"]) == (10, ["\n"])
    assert capsys.readouterr().out == ""


def test_plain_text(through_litellm):
    server, model = through_litellm(text_reply((" Paris", None)), chat=False, api_key_env="OPENAI_API_KEY")
    assert ask(model).text == " Paris"
    assert (server.seen[0].path, server.seen[0].headers["authorization"]) == (
        "/v1/completions",
        f"Bearer {KEY}",
    )


def test_settings_that_litellm_itself_refuses_are_dropped(serve):
    content = {
        "content": [{"type": "text", "text": "Paris"}],
        "usage": {"input_tokens": 5, "output_tokens": 1},
    }
    server = serve({"id": "1", "model": "m", "role": "assistant", "stop_reason": "end_turn", **content})
    reply = ask(server.model("litellm", name="anthropic/m"), logprobs=True)
    assert (reply.text, reply.adjustments) == ("Paris", {"seed": "not sent", "logprobs": "not sent"})


def test_overload_is_one_attempt(through_litellm, capsys):
    server, model = through_litellm(error(429, f"Slow down, {KEY}.", {"Retry-After": "7"}, type="requests"))
    with pytest.raises(TryAgain) as raised:
        ask(model)
    assert (raised.value.kind, raised.value.retry_after, len(server.seen)) == ("overload", 7, 1)
    assert KEY not in str(raised.value)
    assert raised.value.__context__ is None
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("sent", "expected"),
    [
        (error(401, "No."), InputError),
        (error(404, "No such model."), InputError),
        (error(429, "Pay up.", type="insufficient_quota"), IncompleteError),
    ],
)
def test_errors_that_stop_the_run(through_litellm, sent, expected):
    with pytest.raises(expected):
        ask(through_litellm(sent)[1])


def test_too_long(through_litellm):
    assert (
        ask(through_litellm(error(400, "This model's maximum context length is 8."))[1]).cause == "too_long"
    )


def test_a_closed_port_is_unreachable():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(TryAgain) as raised:
            ask(open_model(parse_model(f"litellm/openai/m@http://127.0.0.1:{reserved.getsockname()[1]}")))
    assert raised.value.kind == "unreachable"


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr("holoeval.models.remote.litellm.find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"\[litellm\]"):
        open_model(parse_model("litellm/openai/m"))
