"""--economy, --precision and --until-apart."""

import random
from functools import partial

import pytest

import holoeval
from holoeval import InputError
from tests.support.planted import cases, last_question, true_sum, write_csv

evaluate = partial(holoeval.evaluate, "cases.csv", metrics="accuracy,robustness,fairness", quiet=True)
pytestmark = pytest.mark.usefixtures("sums")


def model(accuracy, lost_to_casing=0.0, salt=0):
    def answer(prompt):
        total, question = true_sum(prompt), last_question(prompt)
        draw = random.Random(total + 10**6 * salt)
        right = draw.random() < accuracy and not (
            question == question.lower() and draw.random() < lost_to_casing
        )
        return str(total if right else 0)

    return {"model": answer, "version": f"{accuracy} {lost_to_casing} {salt}", "concurrency": 1}


def headlines(results):
    return {cell.category: cell for cell in results.cells if cell.headline}


def test_on_a_small_file_economy_is_exact_and_spares_items_that_scored_zero():
    app = {"app": model(0.6, 0.5)}
    cheap, full = evaluate(app, economy=True, out="cheap"), evaluate(app, out="full")
    for category, cell in headlines(full).items():
        saved = headlines(cheap)[category]
        assert (saved.value, saved.low, saved.high, saved.n) == (cell.value, cell.low, cell.high, cell.n)
    wrong = {row.id for row in cheap.items() if row.perturbation is None and row.score == 0}
    assert wrong
    assert not any(row.perturbation and row.id in wrong for row in cheap.items())


def test_economy_costs_twice_accuracy_for_intervals_under_twice_as_wide(sums):
    write_csv(sums, cases(1000))
    app = {"app": model(0.8, 0.4)}
    cheap = evaluate(app, economy=True)
    assert cheap.requests.sent <= 2000
    assert holoeval.load(cheap.folder, score="answer_match").cells == cheap.cells
    assert (
        "--economy" in headlines(holoeval.load(cheap.folder, score="exact_match"))["robustness"].not_measured
    )
    assert all("--economy" in cell.not_measured for cell in cheap.cells if cell.metric.startswith("drop:"))
    full = evaluate(app)
    assert full.requests.reused == cheap.requests.sent
    for category, cell in headlines(full).items():
        saved = headlines(cheap)[category]
        assert saved.low <= cell.value <= saved.high
        assert saved.value <= headlines(cheap)["accuracy"].value
        assert cell.high - cell.low <= saved.high - saved.low <= 2 * (cell.high - cell.low)


def test_a_model_that_is_always_wrong_needs_no_copies():
    results = evaluate({"app": model(0)}, economy=True)
    assert results.requests.sent == 20
    assert {cell.value for cell in headlines(results).values()} == {0}


def test_precision_stops_on_a_sample_that_a_later_model_inherits(sums):
    write_csv(sums, cases(1000))
    results = evaluate({"app": model(0.9)}, metrics="accuracy", precision=0.05)
    cell = headlines(results)["accuracy"]
    assert max(cell.value - cell.low, cell.high - cell.value) <= 0.05
    assert results.requests.sent == cell.n < 300
    later = evaluate({"other": model(0.5)}, metrics="accuracy")
    assert [row.id for row in later.items()] == [row.id for row in results.items()]


def test_until_apart_stops_only_for_a_real_gap_and_widens_the_intervals(sums):
    write_csv(sums, cases(400))
    run = partial(evaluate, metrics="accuracy", until_apart=True)
    apart = run({"good": model(0.9), "poor": model(0.5, salt=1)}, out="apart")
    (size,) = {outcome.items for outcome in apart.outcomes}
    assert size < 200
    fixed = evaluate({"good": model(0.9)}, metrics="accuracy", limit=size, out="fixed").cells[0]
    assert apart.cells[0].value == fixed.value
    assert apart.cells[0].low < fixed.low - 0.02
    equal = run({"one": model(0.7), "other": model(0.7, salt=1)}, out="equal")
    assert {outcome.items for outcome in equal.outcomes} == {400}
    with pytest.raises(InputError, match="at least two"):
        run({"one": model(0.7)})


@pytest.mark.parametrize("economy", [False, True])
def test_with_no_copies_a_model_that_is_always_wrong_has_no_worst_case(sums, economy):
    write_csv(sums, [{"question": f"{n}+{n}", "answer": str(2 * n)} for n in range(1, 21)])
    cell = headlines(evaluate(lambda prompt: "0", economy=economy))["fairness"]
    assert cell.value is None
    assert "No perturbed copy differs" in cell.not_measured


def test_a_precision_in_points_is_refused():
    with pytest.raises(InputError, match="above 0 and below 1"):
        evaluate({"app": model(0.8)}, precision=2)
