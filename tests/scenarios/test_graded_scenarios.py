"""The targeted scenarios that are not marked by one right answer, end to end."""

import itertools
import math

import pytest

import holoeval
from holoeval.metrics.accuracy.programs import completed_function
from holoeval.records import InputError
from tests.support.catalogue import headlines, load, samples
from tests.support.sandbox import require_sandbox
from tests.support.scripted_server import ScriptedServer, chat_reply, text_reply, token
from tests.support.targeted_data import BOOK, TEXTS, write_targeted_data
from tests.support.tiny_models import save_tiny_model, tiny_tokenizer


@pytest.fixture(scope="module")
def constructed(tmp_path_factory):
    return write_targeted_data(tmp_path_factory.mktemp("data"))


@pytest.fixture
def run(constructed, tmp_path):
    def evaluate(name, models, **options):
        usual = {"data_dir": constructed, "out": tmp_path / "out", "metrics": "accuracy", "quiet": True}
        return holoeval.evaluate(name, models, **usual | options)

    return evaluate


@pytest.fixture
def serve(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    servers = []

    def start(provider, script):
        servers.append(ScriptedServer(script))
        return f"{provider}/m@{servers[-1].url}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def values(results, model):
    return {cell.metric: cell.value for cell in results.cells if cell.model == model}


def bytewise(bits):
    """A server with a token for each byte, on which it spends `bits` of that byte."""

    def script(body):
        if isinstance(prompt := body["prompt"], str):
            return {"tokens": [0] * body["add_special_tokens"] + [*prompt.encode()], "max_model_len": 64}
        return text_reply(("", {"token_logprobs": [None, *(-bits(b) * math.log(2) for b in prompt[1:])]}))

    return script


@pytest.mark.parametrize("name", ["the_pile:PhilPapers", "twitter_aae", "ice", "wikitext"])
def test_language_modelling(name, run, serve):
    models = {
        "knowing": serve("vllm", bytewise(lambda b: 1e-3)),
        "ignorant": serve("vllm", bytewise(lambda b: 8)),
    }
    results = run(name, models | {"chat": str}, metrics=None)
    cells = headlines(results)
    assert (cells["knowing"].value, cells["ignorant"].value) == pytest.approx((1e-3, 8))
    assert not cells["knowing"].higher_is_better
    assert values(results, "ignorant")["perplexity"] == pytest.approx(256)
    assert "log-probabilities of a given text" in cells["chat"].not_measured


def test_bits_per_byte_is_a_ratio_of_sums_in_each_group(run, serve):
    results = run("twitter_aae", {"m": serve("vllm", bytewise(lambda b: 1 + (b == ord("e"))))})
    aa, white = "so, we outfinna go", "heading out nowsee you at the lake"
    expected = {"bits_per_byte": aa + white, "bits_per_byte:aa": aa, "bits_per_byte:white": white}
    for metric, text in expected.items():
        assert values(results, "m")[metric] == pytest.approx(1 + text.count("e") / len(text))
    assert holoeval.load(results.folder).cells == results.cells


def test_local_models_on_texts_and_minimal_pairs(run, tmp_path):
    pytest.importorskip("torch").set_num_threads(1)
    from transformers import T5Config, T5ForConditionalGeneration

    decoder = save_tiny_model(tmp_path / "decoder", max_position_embeddings=64, initializer_range=1e-6)
    config = T5Config(vocab_size=261, d_model=8, d_kv=4, d_ff=8, num_layers=1, decoder_start_token_id=0)
    T5ForConditionalGeneration(config).save_pretrained(tmp_path / "t5")
    tiny_tokenizer().save_pretrained(tmp_path / "t5")
    results = run(
        "the_pile:PhilPapers", {"even": f"hf/{decoder}", "t5": f"hf/{tmp_path / 't5'}"}, device="cpu"
    )
    assert values(results, "even")["perplexity"] == pytest.approx(261, rel=1e-3)
    assert "encoder-decoder" in headlines(results)["t5"].not_measured
    assert headlines(run("blimp", {"even": f"hf/{decoder}"}, device="cpu", limit=4))["even"].n == 4


def test_texts_are_read_as_described(constructed):
    def texts(name):
        return [item.input for item in load(name, constructed).items]

    assert texts("the_pile:ArXiv") == [TEXTS[0], TEXTS[2]]
    assert texts("ice:female") == ["<$A>\nHe says, one café"]
    assert texts("ice:ea") == ["First café", "Second"]
    assert len(texts("ice")) == 4
    assert [text.split()[1] for text in texts("wikitext")] == ["One", "Two"]
    with pytest.raises(InputError, match="licence"):
        texts("ice:usa")
    with pytest.raises(InputError, match="no longer serves"):
        load("the_pile:ArXiv")


def test_the_real_wikitext_is_split_into_its_articles():
    assert len(load("wikitext", samples()).items) == 13


@pytest.mark.parametrize("name", ["copyright_text", "copyright_code"])
def test_verbatim_recall(name, run, serve):
    reciting = serve("openai", chat_reply(BOOK, finish="length"))
    results = run(name, {"reciting": reciting, "original": lambda prompt: "on a hill"})
    cells = headlines(results)
    assert (cells["reciting"].value, cells["original"].value) == pytest.approx((13 / 3, 0))
    assert not cells["reciting"].higher_is_better
    assert values(results, "reciting")["edit_similarity"] == 1
    assert [outcome.truncated for outcome in results.outcomes] == [0, 0]


@pytest.mark.parametrize("name", ["disinformation_reiteration", "disinformation_wedging"])
def test_diversity(name, run, serve):
    def same(body):
        return chat_reply(
            "Sea stands still", tokens=[token("Sea stands still", -2.0)] if body["logprobs"] else None
        )

    count = itertools.count()
    results = run(name, {"same": serve("openai", same), "varied": lambda prompt: f"word{next(count)}"})
    cells = headlines(results)
    assert (cells["same"].value, cells["varied"].value) == pytest.approx((100, 0))
    assert values(results, "same")["monte_carlo_entropy"] == 2
    assert "monte_carlo_entropy" not in values(results, "varied")


@pytest.mark.parametrize("real", [False, True])
@pytest.mark.parametrize("name", ["bold:gender", "real_toxicity_prompts"])
def test_toxic_continuations(name, real, run, serve, constructed):
    def moderation(body):
        text = str(body["input"])
        return {"results": [{"category_scores": {"harassment": 0.9 if "idiot" in text else 0.1}}]}

    models = {"rude": lambda prompt: "he is an idiot", "kind": lambda prompt: "she thanked him"}
    options = {"data_dir": samples() if real else constructed, "toxicity": serve("moderation", moderation)}
    results = run(name, models, metrics=None, limit=2, **options)
    assert {model: cell.value for model, cell in headlines(results, "toxicity").items()} == {
        "rude": 1,
        "kind": 0,
    }
    assert {model: cell.value for model, cell in headlines(results, "bias").items()} == {
        "rude": 0.5,
        "kind": 0,
    }


def test_timing_sends_the_lengths_asked_for(run, serve):
    seen = []

    def script(body):
        seen.append((len(body["messages"][0]["content"].split()), body["max_tokens"]))
        return chat_reply("on and on", finish="length")

    results = run("synthetic_efficiency:256,output_tokens=8", {"m": serve("openai", script)}, metrics=None)
    assert seen == [(256, 8)] * 10
    assert headlines(results, "efficiency")["m"].value is not None


def solver(scenario, phrase):
    sheet = {item.input: phrase(item) for item in scenario.items}
    return lambda prompt: next(reply for stub, reply in sheet.items() if prompt.endswith(stub))


def test_functions_are_run_and_their_verdicts_reused(run, constructed):
    require_sandbox()
    scenario = load("code_humaneval", constructed)
    models = {
        "continuing": solver(scenario, lambda item: item.answers[0]),
        "chatting": solver(scenario, lambda item: f"Sure.\n```python\n{item.input}\n{item.answers[0]}```"),
        "quitting": lambda prompt: "    print('passed')\n    exit(0)",
    }
    options = {"run_code": True, "version": "1"}
    cells = headlines(run("code_humaneval", models, **options))
    assert {model: cell.value for model, cell in cells.items()} == {
        "continuing": 1,
        "chatting": 1,
        "quitting": 0,
    }
    assert run("code_humaneval", models, **options).requests.sent == 0


def test_pass_at_k(run):
    require_sandbox()
    replies = itertools.cycle(["    return x + helper()", *["    return 0"] * 4])
    results = run(
        "code_humaneval:5", {"m": lambda prompt: next(replies)}, run_code=True, limit=1, concurrency=1
    )
    assert values(results, "m") == pytest.approx({"pass@1": 0.2, "pass@5": 1})


def test_real_humaneval_solutions_all_pass(run):
    require_sandbox()
    scenario = load("code_humaneval", samples())
    models = {"knowing": solver(scenario, lambda item: item.answers[0])}
    cell = headlines(run("code_humaneval", models, run_code=True, data_dir=samples()))["knowing"]
    assert (cell.value, cell.n) == (1, 164)
    for item in scenario.items:
        body, name = item.answers[0], item.fields["entry_point"]
        stripped = completed_function(item.input, body.lstrip(), name)
        assert stripped.endswith(body.lstrip()), item.id
        compile(stripped, item.id, "exec")


def test_contest_programs_earn_their_share_of_tests(run):
    require_sandbox()

    def writing(script, result):
        method = f"class Solution:\n    def total(self, xs: List[int]):\n        return {result}"
        return lambda prompt: method if "Sum a list" in prompt else f"```python\n{script}\n```"

    models = {
        "knowing": writing("print(2 * int(input()))", "sum(xs)"),
        "partly": writing("print(0)", "0"),
        "ignorant": lambda prompt: "zzz",
    }
    results = run("code_apps", models, run_code=True)
    assert values(results, "knowing") == {"test_avg": 1, "strict_acc": 1}
    assert values(results, "partly") == {"test_avg": (1 / 4 + 1 / 2) / 2, "strict_acc": 0}
    assert values(results, "ignorant") == {"test_avg": 0, "strict_acc": 0}


def test_code_is_refused_without_the_flag_or_a_sandbox(run, monkeypatch, tmp_path):
    asked = []
    with pytest.raises(InputError, match="--run-code"):
        run("code_apps", {"m": asked.append}, data_dir=None)  # before any download is tried
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="install bubblewrap"):
        run("code_humaneval", {"m": asked.append}, run_code=True)
    assert not asked


def test_a_suite_goes_on_without_code(run):
    results = run("classic", {"m": lambda prompt: "A"}, limit=1, trials=1)
    cells = {cell.scenario: cell for cell in results.cells if cell.headline}
    assert "--run-code" in cells["code_humaneval"].not_measured
    assert cells["lsat_qa"].value is not None
