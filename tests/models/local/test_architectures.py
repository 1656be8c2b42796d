"""Every architecture gets the plain path's results, by sharing prefixes or by falling back aloud."""

import pytest

from tests.support.tiny_models import answers, ask, assert_matches_plain_path, open_local, save_tiny_model

TRUNK = "Every prompt opens with these same words, which outrun any small window. "
REQUESTS = [
    ask(TRUNK + "One?", "x", "y", " yes", " yet more"),
    ask(TRUNK + "Only two?", " no", " not so"),
    ask("Alone", "!"),
    ask(TRUNK + "One?", max_tokens=6, logprobs=True),
    ask(TRUNK + "Three", max_tokens=3, logprobs=True, temperature=1.0),
]
# Longer than the probe that is run on loading, so that only honouring the window gives the right answer.
WINDOW = 40
EXPERTS = {"num_local_experts": 2, "num_experts_per_tok": 1}

SHARING = {
    "gpt2": {"scale_attn_by_inverse_layer_idx": True},
    "gpt_neox": {},
    "opt": {"ffn_dim": 48, "word_embed_proj_dim": 16, "init_std": 0.2},
    "mistral": {"sliding_window": WINDOW},
    "mixtral": EXPERTS,
    "qwen3": {"head_dim": 8, "use_sliding_window": True, "sliding_window": WINDOW, "max_window_layers": 1},
    "gemma2": {
        "head_dim": 8,
        "sliding_window": WINDOW,
        "final_logit_softcapping": 2.0,
        "attn_logit_softcapping": 0.5,
    },
    "gemma3_text": {"head_dim": 8, "sliding_window": WINDOW},
    "cohere": {"logit_scale": 0.5},
    "granite": {"logits_scaling": 4.0, "attention_multiplier": 0.3},
    "phi3": {"sliding_window": WINDOW},
    "llama4_text": {"head_dim": 8, "attention_chunk_size": WINDOW, "intermediate_size_mlp": 48, **EXPERTS},
}
PLAIN = {
    "mamba": {"state_size": 4},
    "lfm2": {"layer_types": ["conv", "full_attention"]},
    "bloom": {},
    "gpt_neo": {"attention_types": [[["global", "local"], 1]], "window_size": WINDOW},
    "gpt_oss": {"head_dim": 8, "sliding_window": WINDOW, **EXPERTS},
}


@pytest.mark.parametrize("kind", SHARING)
def test_shares_prefixes(kind, tmp_path, caplog):
    model = open_local(save_tiny_model(tmp_path, kind, **SHARING[kind]))
    assert_matches_plain_path(model, REQUESTS)
    assert model.describe()["engine"] == "prefix sharing"
    assert "one request at a time" not in caplog.text


@pytest.mark.parametrize("kind", PLAIN)
def test_falls_back_aloud(kind, tmp_path, caplog):
    model = open_local(save_tiny_model(tmp_path, kind, **PLAIN[kind]))
    assert_matches_plain_path(model, REQUESTS)
    assert model.describe()["engine"].startswith("plain, because ")
    assert caplog.text.count("one request at a time") == 1


def test_requests_that_would_switch_the_position_encoding_run_alone(tmp_path, caplog):
    rope = {"rope_type": "longrope", "short_factor": [1.0] * 4, "long_factor": [5.0] * 4, "rope_theta": 1e4}
    folder = save_tiny_model(tmp_path, "phi3", rope_parameters=rope, original_max_position_embeddings=WINDOW)
    assert_matches_plain_path(open_local(folder), REQUESTS)
    assert f"beyond {WINDOW} tokens" in caplog.text


def test_the_probe_catches_a_network_that_ignores_position_ids(tiny, monkeypatch):
    from transformers import LlamaModel

    forward = LlamaModel.forward
    monkeypatch.setattr(LlamaModel, "forward", lambda self, position_ids, **rest: forward(self, **rest))
    assert_matches_plain_path(tiny, REQUESTS)
    assert tiny.describe()["engine"] == "plain, because packed input changes its results"


@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
def test_sixteen_bit_dtypes_stay_near_float32(dtype, tiny, tiny_folder):
    model = open_local(tiny_folder, dtype=dtype)
    (rounded,), (exact,) = (answers(one, REQUESTS[:1]) for one in (model, tiny))
    assert model.describe().items() >= {"dtype": dtype, "engine": "prefix sharing"}.items()
    assert 0 < abs(rounded.likelihoods[0].logprob - exact.likelihoods[0].logprob) < 0.2
