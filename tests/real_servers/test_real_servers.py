import pytest
from msgspec.structs import replace

import holoeval
from holoeval.models.base import open_model
from holoeval.records import InputError
from tests.support.scripted_server import ask

pytestmark = pytest.mark.real_model

TRANSFORMERS = pytest.param("transformers_serve")
LLAMA = pytest.param("llama_server", marks=pytest.mark.llama_server)
OLLAMA = pytest.param("ollama_server", marks=pytest.mark.ollama_server)
CAPITAL = "What is the capital of France?"


def on(*servers):
    return pytest.mark.parametrize("spec", servers, indirect=True)


@pytest.fixture
def spec(request):
    return request.getfixturevalue(request.param)


@on(TRANSFORMERS, LLAMA, OLLAMA)
def test_an_answer_a_limit_and_a_stop(spec):
    model = open_model(spec)
    whole = ask(model, text=CAPITAL, max_tokens=30, logprobs=True)
    assert (whole.text, whole.finish, whole.adjustments) == ("The capital of France is Paris.", "stop", {})
    assert whole.usage.prompt_tokens > 10
    cut = ask(model, text=CAPITAL, max_tokens=2, reasoning_allowance=100)
    assert (cut.text, cut.finish, cut.usage.output_tokens) == ("The capital", "length", 2)
    stopped = ask(model, text=CAPITAL, max_tokens=30, stop=(" is",))
    assert (stopped.text, stopped.finish) == ("The capital of France", "stop")


@on(TRANSFORMERS, LLAMA, OLLAMA)
def test_plain_text_is_continued(spec):
    reply = ask(open_model(replace(spec, chat=False)), text="One, two, three,", stop=(",",))
    assert reply.text.strip() == "four"


@on(LLAMA, OLLAMA)
def test_samples_differ_and_each_repeats(spec):
    model = open_model(spec)
    texts = [
        ask(model, text="Invent a name.", max_tokens=8, temperature=1.5, sample=n).text for n in (9, 0, 1, 0)
    ]
    # The first fills the prompt cache, which changes the rounding.
    assert texts[1] == texts[3] != texts[2]


@on(LLAMA, OLLAMA)
def test_logprobs_are_those_of_the_weights(spec, smollm2):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    prompt = "The capital of France is"
    reply = ask(
        open_model(replace(spec, chat=False)), text=prompt, max_tokens=4, logprobs=True, top_logprobs=3
    )
    ids = AutoTokenizer.from_pretrained(smollm2)(prompt + reply.text, return_tensors="pt").input_ids
    with torch.no_grad():
        logits = AutoModelForCausalLM.from_pretrained(smollm2, dtype=torch.float32)(ids).logits[0, -5:-1]
    expected = logits.log_softmax(-1).gather(1, ids[0, -4:, None]).flatten().tolist()
    assert [token.logprob for token in reply.tokens] == pytest.approx(expected, abs=0.02)
    assert [len(token.alternatives) for token in reply.tokens] == [3] * 4


@on(LLAMA, OLLAMA)
@pytest.mark.parametrize(
    ("prompt", "stop"),
    [("The capital of France is", "."), ("One, two, three,", ", six"), ("café, café, café, caf", ",")],
)
def test_tokens_spell_the_answer(spec, prompt, stop):
    reply = ask(open_model(replace(spec, chat=False)), text=prompt, max_tokens=6, logprobs=True, stop=(stop,))
    assert "".join(token.text for token in reply.tokens) == reply.text != ""


@on(LLAMA, OLLAMA)
def test_split_characters_have_all_their_tokens_or_none(spec):
    reply = ask(open_model(replace(spec, chat=False)), text="🦊" * 6, max_tokens=6, logprobs=True)
    assert reply.text == "🦊🦊"
    assert [token.text for token in reply.tokens] == {"ollama": ["", "", "🦊"] * 2, "llamacpp": []}[
        spec.provider
    ]


@on(TRANSFORMERS, LLAMA, OLLAMA)
@pytest.mark.parametrize("chat", [True, False])
def test_a_long_prompt_is_refused_rather_than_cut(spec, chat):
    assert ask(open_model(replace(spec, chat=chat)), text="word " * 9000).cause == "too_long"


@on(TRANSFORMERS, LLAMA)
def test_a_server_without_prompt_logprobs_is_found_out(spec):
    with pytest.raises(InputError, match="--method joint"):
        ask(
            open_model(replace(spec, provider="openai")),
            text="The capital is",
            continuations=(" Paris", " Rome"),
        )


@on(TRANSFORMERS, OLLAMA)
def test_an_unknown_model_stops_the_run(spec):
    with pytest.raises(InputError, match="absent"):
        ask(open_model(replace(spec, name="absent")))


@on(TRANSFORMERS, LLAMA, OLLAMA)
def test_a_whole_evaluation_and_its_rerun(spec, tmp_path):
    cases = tmp_path / "cases.csv"
    rows = [("France", "Paris"), ("Italy", "Rome"), ("Japan", "Tokyo"), ("Spain", "Atlantis")]
    cases.write_text("question,answer\n" + "".join(f"The capital of {a} is,{b}\n" for a, b in rows))

    def evaluate():
        model = f"served={spec.provider}/{spec.name}@{spec.base_url}"
        return holoeval.evaluate(
            cases, [model], out=tmp_path / "results", metrics=["accuracy", "calibration"], max_tokens=12
        )

    results = evaluate()
    headline = {cell.category: cell for cell in results.cells if cell.headline}
    assert (headline["accuracy"].value, headline["accuracy"].n) == (0.75, 4)
    assert (headline["calibration"].value is None) == (spec.provider == "openai")
    again = evaluate()
    assert (again.requests.sent, again.cells) == (0, results.cells)
