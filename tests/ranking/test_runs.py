"""Each scenario counts once, however many runs, tasks or groups it comes in."""

import pytest

from holoeval.importers.folder import import_logs
from holoeval.reporting.site.boards import Boards
from tests.support.boards import store
from tests.support.foreign_logs import write


def right(share, items=100):
    return [1.0] * round(share * items) + [0.0] * (items - round(share * items))


@pytest.fixture
def subjects(tmp_path):
    """`a` wins two subjects narrowly, and loses the third and the other scenario."""
    store(tmp_path, "mmlu:subject=x", {"a": right(0.6), "b": right(0.5)})
    store(tmp_path, "mmlu:subject=y", {"a": right(0.6), "b": right(0.5)})
    store(tmp_path, "mmlu:subject=z", {"a": right(0.3, 10), "b": right(0.8, 10)})
    return store(tmp_path, "boolq", {"a": right(0.2), "b": right(0.9)})


def test_a_scenarios_runs_are_averaged_per_run_before_models_meet(subjects, ranked):
    document = ranked(subjects)
    assert (document["scenarios"], document["resampled"]) == (["boolq", "mmlu"], "items")
    assert document["values"] == pytest.approx({"b": (0.9 + 0.6) / 2, "a": (0.2 + 0.5) / 2})
    assert "per run, not per item" in document["stderr"]
    assert ranked(subjects, "--by", "mean-win-rate")["values"] == {"b": 1, "a": 0}
    assert ranked(subjects, "--weight", "mmlu=3")["values"]["a"] == pytest.approx((0.2 + 3 * 0.5) / 4)
    assert ranked(subjects, "--ignore", "mmlu:subject=z")["values"]["a"] == pytest.approx(0.4)


def test_a_lone_scenario_keeps_its_runs_as_columns(subjects, ranked):
    document = ranked(subjects, "--ignore", "boolq", "--by", "mean-win-rate")
    assert document["values"] == pytest.approx({"a": 2 / 3, "b": 1 / 3})


def test_a_skipped_run_shows_as_missing_and_the_scenario_still_counts_once(subjects, ranked):
    store(subjects, "mmlu:subject=x", {"c": right(0.9)})
    document = ranked(subjects)
    assert document["values"]["a"] == pytest.approx((0.2 + 0.5) / 2)
    assert "mmlu:subject=z" in next(row for row in document["models"] if row["model"] == "c")["missing"]


def test_arguments_that_helm_makes_columns_of_stay_apart(tmp_path, ranked):
    names = ["commonsense:dataset=hellaswag,method=joint", "commonsense:dataset=openbookqa,method=joint", "s"]
    for name in names:
        store(tmp_path, name, {"a": right(0.5), "b": right(0.6)})
    assert ranked(tmp_path)["scenarios"] == names


def test_a_small_number_on_another_scale_is_not_averaged_with_shares(tmp_path, ranked, refused):
    store(tmp_path, "s", {"a": right(0.5), "b": right(0.6)})
    bleu = {"metric": "bleu", "details": {"scale": [None, None]}}
    store(tmp_path, "t", {"a": [0.9], "b": [0.2]}, with_items=False, cell=bleu)
    assert ranked(tmp_path)["rule"] == "mean-win-rate"
    assert "differ in unit" in refused(tmp_path, "--by", "mean-score")


def test_models_with_no_scenario_in_common_are_told_so(tmp_path, ranked, refused):
    store(tmp_path, "s", {"a": right(0.1)})
    store(tmp_path, "t", {"b": right(0.9)})
    assert "No two models share a scenario (a has s and b has t)" in refused(
        tmp_path, "--by", "mean-win-rate"
    )
    document = ranked(tmp_path)
    assert "says nothing about which is better" in document["stderr"]
    assert not document["clear_leader"]


def lm_eval_results(folder, model, **scores):
    tasks = [name for name in scores if name not in ("mmlu", "stem")]
    document = {
        "results": {name: {"acc,none": score} for name, score in scores.items()},
        "group_subtasks": {"mmlu": ["stem", "law"], "stem": ["maths"]} if "mmlu" in scores else {},
        "configs": {name: {} for name in tasks},
        "n-samples": {name: {"effective": 100} for name in tasks},
        "model_name": model,
    }
    return write(folder / model / "results.json", document)


def test_an_imported_group_and_its_tasks_count_once(tmp_path, ranked):
    out = tmp_path / "out"
    logs = [
        lm_eval_results(tmp_path, "a", mmlu=0.5, stem=0.4, maths=0.4, law=0.6, arc=0.9),
        lm_eval_results(tmp_path, "b", mmlu=0.7, stem=0.7, maths=0.7, law=0.7, arc=0.1),
    ]
    import_logs(logs, out)
    assert ranked(out)["values"] == pytest.approx({"a": 0.7, "b": 0.4})
    assert ranked(out, "--ignore", "mmlu")["scenarios"] == ["arc", "law", "stem"]
    import_logs([lm_eval_results(tmp_path, "c", maths=0.5, arc=0.5)], out)
    assert ranked(out)["scenarios"] == ["arc", "law", "maths"]


def test_the_report_has_the_same_board(subjects):
    board = Boards(subjects, {}).over("accuracy", ["boolq", *(f"mmlu:subject={each}" for each in "xyz")])
    assert [row.value for row in board.models] == pytest.approx([0.75, 0.35])
