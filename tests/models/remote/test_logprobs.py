import re

import pytest

from holoeval.models.base import TryAgain
from holoeval.records import Failure, InputError, Likelihood, Token, Usage
from tests.support.scripted_server import Raw, ask, chat_reply, error, text_reply, token


def test_the_chat_shape_with_a_sentinel(serve):
    tokens = [token("A", -0.1, ("B", -2.5), ("A", -0.1), ("C", -9999.0))]
    reply = ask(serve(chat_reply("A", tokens=tokens)).model(), logprobs=True, top_logprobs=3)
    assert reply.tokens == (Token("A", -0.1, (("A", -0.1), ("B", -2.5))),)


def test_a_split_character_goes_to_its_last_token_in_both_shapes(serve):
    expected = (Token("caf", -0.1), Token("", -0.2), Token("é", -0.3))
    chat = [token("caf", -0.1), token("\\xc3", -0.2, data=b"\xc3"), token("\ufffd", -0.3, data=b"\xa9")]
    legacy = {"tokens": ["caf", "bytes:\\xc3", "bytes:\\xa9"], "token_logprobs": [-0.1, -0.2, -0.3]}
    assert ask(serve(chat_reply("café", tokens=chat)).model(), logprobs=True).tokens == expected
    for shape in (legacy, {"content": chat}):
        server = serve(text_reply(("café", shape)))
        assert ask(server.model(chat=False), logprobs=True).tokens == expected
        assert server.bodies[0]["logprobs"] == 2


@pytest.mark.parametrize(
    ("text", "pieces", "kept"),
    [
        ("Paris\nRome", ["Par", "is", "\n", "Rome"], 2),
        ("Paris", ["Par", "is", "\n"], 2),
        ("Paris", [" Par", "is", "<|im_end|>"], 2),
        ("Paris", ["Par", "is", ""], 2),
        ("<think>Paris?</think>\nParis\nRome", ["<think>", "Paris?", "</think>", "\n", "Paris", "\nRome"], 5),
    ],
)
def test_tokens_end_with_the_answer(serve, text, pieces, kept):
    server = serve(chat_reply(text, tokens=[token(piece, -0.5) for piece in pieces]))
    assert [t.text for t in ask(server.model(), logprobs=True, stop=("\n",)).tokens] == pieces[:kept]


@pytest.mark.parametrize(
    "tokens",
    [
        None,
        [],
        "nonsense",
        [token("Paris", 0.0)],
        [token("Paris", 0.0, ("Paris", 0.0), ("Rome", 0.0))],
        [token("Paris", 0.0, ("Paris", 0.0), ("Rome", -9999.0))],
        [token("Paris", 0.0, ("Paris", 0.0), ("Rome", float("-inf")))],
        [token("Paris", 0.9)],
        [token("Paris", None)],
        [token("Paris", float("nan"))],
        [token("Paris", -9999.0)],
        [token("Par", -0.1)],
        [{"token": "Paris", "prob": 0.9}],
    ],
)
def test_bad_values_are_dropped_with_one_warning(serve, caplog, tokens):
    model = serve(chat_reply(tokens=tokens)).model()
    for _ in range(2):
        reply = ask(model, logprobs=True)
        assert (reply.text, reply.tokens) == ("Paris", ())
    assert len(caplog.records) == 1


def test_a_certain_model_is_believed_from_its_first_reply(serve, caplog):
    def script(body):
        listed = [("A", 0.0), ("B", -21.0)][: body.get("top_logprobs", 0)]
        return chat_reply("A", tokens=[token("A", 0.0, *listed)])

    model = serve(script).model()
    assert [ask(model, logprobs=True).tokens for _ in range(2)] == [(Token("A", 0.0),)] * 2
    assert not caplog.records


def echo(pattern=r" ?\w+|\W", start=None, value=lambda piece: -len(piece), spell=lambda piece: piece):
    """A server that scores prompts: by default a token costs as many nats as it has characters."""

    def script(body):
        choices = []
        for prompt in body["prompt"] if isinstance(body["prompt"], list) else [body["prompt"]]:
            pieces = re.findall(pattern, prompt) + [" more"] * body["max_tokens"]
            text = "".join(pieces)
            pieces = [start, *pieces] if start else pieces
            logprobs = {
                "tokens": [spell(piece) for piece in pieces],
                "token_logprobs": [None, *map(value, pieces[1:])],
                "text_offset": [len("".join(pieces[:i])) for i in range(len(pieces))],
            }
            choices.append((text, logprobs))
        reply = text_reply(*choices)
        return reply | {"choices": reply["choices"][::-1]}

    return script


@pytest.mark.parametrize("provider", ["openai", "vllm"])
@pytest.mark.parametrize("start", [None, "<s>"])
@pytest.mark.parametrize(
    ("context", "options", "expected"),
    [
        ("Q: city? A:", (" Rome", " New York"), [(-5, 1), (-9, 2)]),
        ("Q: city? A: ", ("Rome", "New York"), [(-5, 1), (-9, 2)]),
        ("Q: city? A: Ro", ("me", "uen now"), [(-5, 1), (-10, 2)]),
        ("Say more more", (" more",), [(-5, 1)]),
    ],
)
def test_a_continuation_is_found_in_the_echo(serve, provider, start, context, options, expected):
    server = serve(echo(start=start))
    reply = ask(server.model(provider), text=context, continuations=options)
    assert reply.likelihoods == tuple(Likelihood(*pair) for pair in expected)
    assert [seen.path for seen in server.seen] == ["/v1/completions"]


@pytest.mark.parametrize("provider", ["openai", "vllm"])
@pytest.mark.parametrize(("context", "option"), [("Café au", " lait"), ("Un bon", " café noir")])
def test_scoring_survives_tokens_that_do_not_spell_the_prompt(serve, provider, context, option):
    model = serve(echo(spell=lambda piece: piece.replace("é", "\ufffd\ufffd"))).model(provider)
    assert ask(model, text=context, continuations=(option,)).likelihoods[0].logprob == -len(option)


def test_a_server_that_takes_one_prompt_at_a_time_is_paid_once_for_each(serve):
    def script(body):
        if isinstance(body["prompt"], list):
            return error(500, "")
        return error(503, "Busy.") if len(server.seen) == 3 else echo()(body)

    server = serve(script)
    model = server.model()
    with pytest.raises(TryAgain):
        ask(model, text="Pick:", continuations=(" a", " bb"))
    reply = ask(model, text="Pick:", continuations=(" a", " bb"))
    assert (reply.likelihoods, reply.usage) == ((Likelihood(-2, 1), Likelihood(-3, 1)), Usage(14, 4))
    assert [body["prompt"] for body in server.bodies[1:]] == ["Pick: a", "Pick: bb", "Pick: bb"]


def test_a_first_token_has_no_probability_to_score(serve):
    assert isinstance(ask(serve(echo()).model(), text="Ro", continuations=("me now",)), Failure)


@pytest.mark.parametrize(
    "script",
    [
        echo(value=lambda piece: 0.0),
        echo(value=lambda piece: 0.0 if piece in (" a", " b") else -1.0),
        echo(value=lambda piece: 0.5),
        text_reply(*[(" x y", {"tokens": [" x", " y"], "token_logprobs": [-1, -1]})] * 2),
        text_reply(*[(" x", {"content": [token(" x", -1.0)]})] * 2),
        text_reply(*[("Pick one: a", None)] * 2),
        text_reply(("Pick one: a", None)),
        lambda body: text_reply(
            *[(f"{p}.", {"tokens": [p[:-2], p[-2:]], "token_logprobs": [None, -1]}) for p in body["prompt"]]
        ),
        error(400, "Setting 'echo' and 'logprobs' at the same time is not supported."),
        error(500, "Unsupported param: echo"),
        Raw(404, {"detail": "Not Found"}),
    ],
)
def test_a_server_that_cannot_score_never_gives_a_tie(serve, script):
    with pytest.raises(InputError, match="--method joint"):
        ask(serve(script).model(), text="Pick one:", continuations=(" a", " b"))


@pytest.mark.parametrize("provider", ["anthropic", "llamacpp", "ollama"])
def test_providers_without_prompt_logprobs_say_so_at_once(serve, provider):
    server = serve(echo())
    with pytest.raises(InputError, match="--method joint"):
        ask(server.model(provider), continuations=(" a",))
    assert not server.seen


def test_bytes_lost_to_replacement_characters_are_restored(serve):
    tokens = [token("caf\ufffd", -0.1), token("\ufffd", -0.2), token("\n", -0.3)]
    reply = ask(serve(chat_reply("café", tokens=tokens)).model(), logprobs=True)
    assert reply.tokens == (Token("caf", -0.1), Token("é", -0.2))


@pytest.mark.parametrize(("generated", "kept"), [(2, 1), (4, 0)])
def test_a_character_with_unlisted_tokens_gives_no_confidence(serve, generated, kept):
    tokens = [token("🦊", -0.1) | {"id": 5}]
    server = serve(chat_reply("🦊", tokens=tokens, usage={"completion_tokens": generated}))
    assert len(ask(server.model("llamacpp"), logprobs=True).tokens) == kept
