"""Whole texts in windows: the local engine against transformers itself, and a vLLM server."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from holoeval.models.local import texts
from holoeval.models.windows import windows
from holoeval.records import Failure, InputError, Message, Request
from tests.support import scripted_server
from tests.support.scripted_server import Raw, ScriptedServer, text_reply
from tests.support.tiny_models import TEMPLATE, answers, ask, open_local, save_tiny_model


def whole(text):
    return Request((Message.of("user", ""),), (text,), windowed=True)


def test_windows_by_hand():
    assert list(windows((0,), (1, 2, 3, 4, 5, 6, 7), 4)) == [
        ((0,), (1, 2, 3)),
        ((3,), (4, 5, 6)),
        ((4, 5, 6), (7,)),
    ]


@given(st.integers(0, 40), st.integers(2, 12))
def test_each_token_is_scored_once_after_the_text_before_it(length, size):
    tokens = tuple(range(1, length + 1))
    found = list(windows((0,), tokens, size))
    assert sum((window.scored for window in found), ()) == tokens
    for context, scored in found:
        assert context
        assert context + scored == tuple(range(context[0], scored[-1] + 1))
        assert len(context + scored) == min(size, length + 1)


@pytest.mark.parametrize("settings", [{}, {"template": TEMPLATE, "marks": "<|start|> $A"}])
@pytest.mark.parametrize("shares", [True, False])
def test_the_local_engine_agrees_with_transformers(tmp_path, monkeypatch, settings, shares):
    torch = pytest.importorskip("torch")
    from transformers import AutoModelForCausalLM, AutoTokenizer

    torch.set_num_threads(1)
    monkeypatch.setattr(texts, "_TOKENS_AT_ONCE", 100)
    folder = save_tiny_model(tmp_path, max_position_embeddings=48, **settings)
    model = open_local(folder)
    assert model.engine().sharing
    if not shares:
        model.engine().sharing = None
    documents = ["x", " Thé tide came in.\n\n" * 9, "y" * 47, "y" * 48, "y" * 48]
    *replies, empty, ordinary = answers(model, [*map(whole, [*documents, ""]), ask("q", "a", "b")])
    assert isinstance(empty, Failure)
    assert len(ordinary.likelihoods) == 2
    network, tokenizer = AutoModelForCausalLM.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    for text, reply in zip(documents, replies, strict=True):
        tokens, total = [0, *tokenizer.encode(text, add_special_tokens=False)], 0.0
        for first in range(1, len(tokens), 47):
            end = min(first + 47, len(tokens))
            inputs = torch.tensor([tokens[max(end - 48, 0) : end]])
            labels = inputs.clone()
            labels[0, : first - end] = -100
            total -= network(inputs, labels=labels).loss.item() * (end - first)
        assert reply.likelihoods[0].tokens == len(tokens) - 1
        assert reply.likelihoods[0].logprob == pytest.approx(total, abs=1e-2)


@pytest.fixture
def vllm(monkeypatch):
    """A token a character, a window of 8, and a log-probability of minus the token before."""
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    servers = []

    def start(*, adds=(), tokens_kept=None, echo=lambda values: values, tokenises=True):
        def script(body):
            prompt = body["prompt"]
            if not isinstance(prompt, str):
                assert len(prompt) < 8
                values = echo([None, *(-float(token) for token in prompt[:-1])])
                return text_reply(("", {"token_logprobs": values}))
            if not tokenises:
                return Raw(404, {"detail": "Not Found"})
            tokens = [2] if prompt == "<|endoftext|>" else [*map(ord, prompt)]
            return {"tokens": [*adds * body["add_special_tokens"], *tokens][:tokens_kept], "max_model_len": 8}

        servers.append(ScriptedServer(script))
        return servers[-1]

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


TEXT = "The tide came in at noon."


@pytest.mark.parametrize(("adds", "start"), [((), 2), ((1,), 1)])
def test_a_server_scores_every_token_in_its_own_window(vllm, adds, start):
    server = vllm(adds=adds)
    (found,) = scripted_server.ask(server.model("vllm", path="/v1"), whole(TEXT)).likelihoods
    assert (found.logprob, found.tokens) == (-start - sum(map(ord, TEXT[:-1])), len(TEXT))
    assert {seen.path for seen in server.seen} == {"/tokenize", "/v1/completions"}


@pytest.mark.parametrize(
    "fault", [{"tokens_kept": 8}, {"echo": lambda v: v[:-1]}, {"echo": lambda v: [*v[:-1], None]}]
)
def test_a_server_that_cuts_or_skips_gives_no_score(vllm, fault):
    assert isinstance(scripted_server.ask(vllm(**fault).model("vllm"), whole(TEXT)), Failure)


@pytest.mark.parametrize("fault", [{"tokenises": False}, {"echo": lambda v: [0.0] * len(v)}])
def test_a_server_that_cannot_score_says_so(vllm, fault):
    with pytest.raises(InputError, match="cannot score a whole text"):
        scripted_server.ask(vllm(**fault).model("vllm"), whole(TEXT))
