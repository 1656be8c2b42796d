import pytest

from holoeval.models.base import open_model
from holoeval.models.spec import parse_model
from holoeval.records import InputError, Token, Usage
from tests.support.scripted_server import Raw, ask, chat_reply, question, token

DONE = {"model": "m", "done": True, "done_reason": "stop", "prompt_eval_count": 7, "eval_count": 2}


def test_chat_forbids_truncation(serve):
    server = serve(DONE | {"message": {"content": "A", "thinking": "Hmm."}, "logprobs": [token("A", -0.5)]})
    reply = ask(server.model("ollama", path="/v1"), logprobs=True, stop=("\n",))
    assert (reply.text, reply.reasoning, reply.tokens, reply.usage) == (
        "A",
        "Hmm.",
        (Token("A", -0.5),),
        Usage(7, 2),
    )
    path, _, body = server.seen[0]
    assert (path, body["truncate"], body["shift"], body["logprobs"]) == ("/api/chat", False, False, True)
    assert {"num_predict": 10, "temperature": 0, "repeat_penalty": 1}.items() <= body["options"].items()


def test_plain_text_skips_the_template(serve):
    server = serve(DONE | {"response": " Par", "done_reason": "length"})
    reply = ask(server.model("ollama", chat=False))
    assert (reply.text, reply.finish) == (" Par", "length")
    assert (server.seen[0].path, server.bodies[0]["raw"]) == ("/api/generate", True)


def test_errors_name_ollamas_own_fixes(serve):
    too_long = serve(Raw(400, {"error": "the input length exceeds the context length"}))
    assert "OLLAMA_CONTEXT_LENGTH" in ask(too_long.model("ollama")).message
    with pytest.raises(InputError, match="ollama pull m"):
        ask(serve(Raw(404, {"error": "model 'm' not found"})).model("ollama"))


def test_a_model_that_cannot_think_is_asked_without(serve):
    refusal = Raw(400, {"error": '"m" does not support thinking'})
    server = serve(lambda body: refusal if "think" in body else DONE | {"message": {"content": "A"}})
    assert ask(server.model("ollama"), reasoning_effort="low").adjustments == {"reasoning_effort": "not sent"}


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("", "http://localhost:11434"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":9", "http://localhost:9"),
        ("[::1]", "http://[::1]:11434"),
        ("https://box/", "https://box"),
    ],
)
def test_ollama_host(monkeypatch, host, url):
    monkeypatch.setenv("OLLAMA_HOST", host)
    assert open_model(parse_model("ollama/m")).endpoint == url


def only_v1(serve, reply):
    server = serve(lambda _: reply if server.seen[-1].path == "/v1/chat/completions" else Raw(404))
    return server


@pytest.mark.parametrize("path", ["", "/v1"])
def test_a_server_with_only_v1_is_used_aloud(serve, caplog, path):
    server = only_v1(serve, chat_reply("Paris"))
    model = server.model("ollama", path=path)
    assert "route" in ask(model).adjustments
    server.seen.clear()
    assert ask(model).text == "Paris"
    assert [(seen.path, seen.body["max_tokens"]) for seen in server.seen] == [("/v1/chat/completions", 10)]
    assert caplog.text.count("OLLAMA_CONTEXT_LENGTH") == 1


@pytest.mark.parametrize(
    ("words", "read", "cut"),
    [(3500, 4096, True), (9000, 3000, True), (3000, 3900, False), (1500, 1700, False), (9000, 7, False)],
)
def test_a_prompt_that_v1_cut_is_too_long_not_wrong(serve, words, read, cut):
    server = only_v1(serve, chat_reply(usage={"prompt_tokens": read}))
    result = ask(server.model("ollama"), question("word " * words))
    assert (getattr(result, "cause", None) == "too_long") is cut
