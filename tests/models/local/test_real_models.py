"""Prefix sharing against the plain path, and the plain path against transformers, on real weights."""

import pytest

from holoeval.records import Message, Request
from tests.support.tiny_models import answers, ask, assert_matches_plain_path, open_local

pytestmark = pytest.mark.real_model

TRUNK = "Answer each question.\n\nQ: What is the capital of Spain?\nA: Madrid\n\n"
QUESTIONS = ["What is the capital of France?", "what is the capital of france?", "Who wrote Hamlet?"]


def load_reference(name, loader="AutoModelForCausalLM"):
    import torch
    import transformers

    network = getattr(transformers, loader).from_pretrained(name, dtype=torch.float32).requires_grad_(False)
    return transformers.AutoTokenizer.from_pretrained(name), network


@pytest.mark.parametrize("name", ["HuggingFaceTB/SmolLM2-135M", "openai-community/gpt2"])
def test_base_models(name):
    model = open_local(name)
    prompts = [f"{TRUNK}Q: {question}\nA:" for question in QUESTIONS]
    requests = [ask(prompt, " Paris", " Rome", " William Shakespeare") for prompt in prompts]
    requests += [ask(prompt, max_tokens=6, stop=("\n",), logprobs=True) for prompt in prompts[1:]]
    requests.append(ask(prompts[0], max_tokens=10, logprobs=True))
    replies = assert_matches_plain_path(model, requests)
    assert (model.chat, model.describe()["engine"]) == (False, "prefix sharing")

    tokenizer, network = load_reference(name)
    whole = tokenizer(prompts[0] + " William Shakespeare", return_tensors="pt").input_ids
    labels = whole.clone()
    labels[0, :-2] = -100
    scored = replies[0].likelihoods[2]
    assert scored.tokens == 2
    assert scored.logprob == pytest.approx(-2 * float(network(whole, labels=labels).loss), abs=1e-3)
    written = network.generate(whole[:, :-2], max_new_tokens=10, do_sample=False)
    assert prompts[0] + replies[-1].text == tokenizer.decode(written[0])
    assert model.architecture().parameters == network.num_parameters()


def test_a_chat_model():
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    model = open_local(name)
    turns = [("user", "Capital of Spain?"), ("assistant", "Madrid"), ("user", "Capital of France?")]
    messages = tuple(Message.of(*turn) for turn in turns)
    scored, written = assert_matches_plain_path(
        model, [Request(messages, ("Paris", "Rome")), Request(messages, max_tokens=20, logprobs=True)]
    )
    assert scored.likelihoods[0].logprob > scored.likelihoods[1].logprob
    assert "adds a system prompt" in model.describe()["chat_template_notes"]

    tokenizer, network = load_reference(name)
    conversation = [{"role": role, "content": text} for role, text in turns]
    inputs = tokenizer.apply_chat_template(conversation, add_generation_prompt=True, return_tensors="pt")
    expected = network.generate(**inputs, max_new_tokens=20, do_sample=False)[
        0, written.usage.prompt_tokens :
    ]
    assert (written.text, written.finish) == (tokenizer.decode(expected, skip_special_tokens=True), "stop")


def test_an_encoder_decoder_takes_the_plain_path(caplog):
    name, prompt = "google/flan-t5-small", "Translate to German: The house is small."
    requests = [ask(prompt, " Das Haus ist klein"), ask(prompt, max_tokens=20), ask("word " * 600, " yes")]
    scored, written, too_long = answers(open_local(name), requests)
    assert "encoder-decoder" in caplog.text
    assert too_long.cause == "too_long"

    tokenizer, network = load_reference(name, "AutoModelForSeq2SeqLM")
    inputs = tokenizer(prompt, return_tensors="pt")
    labels = tokenizer("Das Haus ist klein", add_special_tokens=False, return_tensors="pt").input_ids
    expected = -float(network(**inputs, labels=labels).loss) * labels.shape[1]
    assert scored.likelihoods[0].logprob == pytest.approx(expected, abs=1e-3)
    generated = network.generate(**inputs, max_new_tokens=20)[0]
    assert (written.text, written.finish) == (tokenizer.decode(generated, skip_special_tokens=True), "stop")
