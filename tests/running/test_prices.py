import logging

import pytest

from holoeval.models.prices import Price, find_price, read_prices
from holoeval.models.spec import ModelSpec
from holoeval.records import InputError, Usage
from tests.running.simulation import Simulated


def model(name, endpoint="https://api.openai.com/v1", label="label"):
    served = Simulated(endpoint=endpoint)
    served.spec = ModelSpec(label=label, provider="openai", name=name)
    return served


def test_cost():
    usage = Usage(1000, 100, cached_tokens=400, reasoning_tokens=60)
    assert Price(2, 10, 0.5).cost(usage) == pytest.approx((600 * 2 + 400 * 0.5 + 100 * 10) / 1e6)
    assert Price(2, 10).cost(usage) == pytest.approx((1000 * 2 + 100 * 10) / 1e6)


def test_a_very_long_prompt_costs_the_higher_rate():
    price = find_price(model("claude-haiku-5-5"), {})
    assert price.cost(Usage(100_000, 0)) == pytest.approx(0.01)
    assert price.cost(Usage(200_000, 0)) == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("name", "dollars"),
    [
        ("gpt-4o-mini", 0.15),
        ("gpt-4o-mini-2024-07-18", 0.15),
        ("gpt-4o-2024-08-06", 2.5),
        ("gpt-4o-2024-05-13", 5),
        ("claude-haiku-4-5-20251001", 1),
    ],
)
def test_snapshots_have_their_models_price(name, dollars):
    assert find_price(model(name), {}).input == dollars


@pytest.mark.parametrize(
    "name", ["gpt-4o-audio-preview", "o1-pro", "gpt-5-pro-2025-10-06", "claude-opus-5-9"]
)
def test_a_longer_name_is_another_model(name):
    assert find_price(model(name), {}) is None


def test_the_most_specific_override_wins():
    overrides = {"label": Price(1, 1), "openai/gpt-4o": Price(2, 2), "gpt-4o": Price(3, 3)}
    for name in list(overrides):
        assert find_price(model("gpt-4o"), overrides) == overrides.pop(name)


def test_an_unbilled_model_is_free_unless_it_is_given_a_price():
    own = model("gpt-4o")
    own.billed = False
    assert find_price(own, {}) == Price(0, 0)
    assert find_price(own, {"label": Price(1, 2)}) == Price(1, 2)


def test_a_known_name_elsewhere_has_the_list_price_and_says_so_once(caplog):
    caplog.set_level(logging.INFO)
    find_price(model("gpt-4o", label="direct"), {})
    for _ in range(2):
        assert find_price(model("gpt-4o", "http://proxy.test/v1", "proxied"), {}).input == 2.5
    (notice,) = caplog.messages
    assert "proxied" in notice
    assert "--prices" in notice


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.toml", '"openai/m-1.5" = { input = 1, output = 2.5, cached_input = 0.1 }'),
        ("p.json", '\ufeff{"openai/m-1.5": {"input": 1, "output": 2.5, "cached_input": 0.1}}'),
    ],
)
def test_reads_a_table(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    assert read_prices(tmp_path / name) == {"openai/m-1.5": Price(1, 2.5, 0.1)}


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("m = { input = 1 }", "output"),
        ("m = { input = 1, output = 1, cached = 1 }", "cached"),
        ("m = { input = -1, output = 1 }", "zero or more"),
        ("m = { input = nan, output = 1 }", "zero or more"),
        ("m-4.1 = { input = 1, output = 1 }", "quote the name"),
        ("m,1,2", "not a table of prices"),
        (None, "There is no file"),
    ],
)
def test_a_bad_table_is_explained(tmp_path, text, named):
    if text is not None:
        (tmp_path / "p.toml").write_text(text)
    with pytest.raises(InputError, match=named):
        read_prices(tmp_path / "p.toml")
