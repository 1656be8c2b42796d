import json

import pytest

from holoeval.importers.files import zipfile
from holoeval.stats.intervals import wilson
from tests.support.foreign_logs import (
    cells,
    headline,
    helm_run,
    inspect_log,
    lm_eval_run,
    stat,
    write,
    write_eval,
)
from tests.support.shared import shared_path


def limits(cell):
    return pytest.approx((cell["low"], cell["high"]))


def test_lm_eval_keeps_every_filter_and_the_first_leads(tmp_path, imported, rows):
    document = imported(lm_eval_run(tmp_path / "a", "a", [1, 0, 0, 0])[0])
    main = headline(document)
    assert (main["metric"], main["value"], main["n"]) == ("acc:strict", 0.25, 4)
    assert limits(main) == wilson(0.25, 4)
    assert cells(document)["accuracy", "acc:loose"]["value"] == 1
    assert [bool(c["not_measured"]) for c in document["cells"] if c["headline"]] == [False] + [True] * 6
    assert [(r["prompt"], r["reply"], r["score"]) for r in rows()[:2]] == [("a Q0", "1", 1), ("a Q1", "2", 0)]


def test_lm_eval_multiple_choice(tmp_path, imported, rows):
    imported(lm_eval_run(tmp_path / "a", "a", [1, 1], choice=True)[1])
    row = rows()[0]
    assert (row["options"], row["answers"], row["reply"]) == (["yes", "no"], ["no"], "no")
    assert row["option_logprobs"] == [-2, -0.5]


def test_results_alone_take_their_interval_from_the_standard_error(tmp_path, imported, rows):
    main = headline(imported(lm_eval_run(tmp_path / "a", "a", [1, 0, 0, 0] * 10, logged=0)[0]))
    assert (main["details"]["interval_from"], limits(main)) == ("standard error", wilson(0.25, 40))
    assert rows() == []


def test_samples_alone_are_averaged_and_say_so(tmp_path, imported):
    results, samples = lm_eval_run(tmp_path / "org__m", "a", [1, 0, 0, 0], logged=2)
    results.unlink()
    main = headline(imported(samples))
    assert (main["model"], main["scenario"], main["value"], main["n"]) == ("org/m", "sums", 0.5, 2)
    assert "no results file" in main["note"]


@pytest.mark.parametrize("method", [None, zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD])
def test_inspect_epochs_scorers_and_partial_credit(tmp_path, imported, rows, method):
    log, path = inspect_log(["CI", "PP", "CC", "NI"], 0.5), tmp_path / "log.any"
    document = imported(write_eval(path, log, method) if method else write(path, log))
    main, words = headline(document), cells(document)["accuracy", "mean:size:words"]
    assert (main["metric"], main["value"], main["n"]) == ("accuracy:graded", 0.5, 4)
    assert main["details"]["interval_from"] == "items"
    assert (words["value"], words["high"]) == (5, pytest.approx(5 + 3.18245 * (20 / 3 / 4) ** 0.5, abs=1e-3))
    assert [row["score"] for row in rows()] == [1, 0, 0.5, 0.5, 1, 1, 0, 0]
    assert [rows()[1][key] for key in ("trial", "prompt", "reply")] == [1, "Please: Q1", "said I"]


def test_a_score_that_is_not_the_mean_of_its_items_is_kept(tmp_path, imported):
    main = headline(imported(write(tmp_path / "log.json", inspect_log(["CI", "II"], 0.5, reducer="max"))))
    assert (main["value"], main["details"]["interval_from"]) == (0.5, "count")
    assert "not the mean" in main["note"]


@pytest.mark.parametrize("status", ["started", "cancelled"])
def test_an_unfinished_log_has_replies_but_no_score_and_never_replaces_a_whole_one(
    tmp_path, imported, rows, status
):
    stopped = write_eval(tmp_path / "a.eval", inspect_log(["C", "C"], None, status=status))
    assert status in headline(imported(stopped, code=3))["not_measured"]
    assert len(rows()) == 2
    assert headline(imported(write_eval(tmp_path / "b.eval", inspect_log(["C", "I"], 0.5))))["value"] == 0.5
    imported(stopped)
    assert [row["score"] for row in rows()] == [1, 0]


def test_helm_main_split_and_other_categories(tmp_path, imported, rows):
    skew = "bias_metric:mode=representation,demographic_category=gender"
    given = {"logprob": -1, "ece_10_bin": 0.2, skew: 0.3, "toxic_frac": 0.25, "inference_runtime": 2}
    more = [stat(name, mean) for name, mean in (given | {"inference_denoised_runtime": 1.5}).items()]
    document = imported(helm_run(tmp_path, "m", [1, 1, 1, 0], [1, 0, 0, 1], more))
    values = [cell["value"] for cell in document["cells"] if cell["headline"]]
    assert values == [0.75, 0.2, 0.25, None, 0.3, 0.25, 1.5]
    assert (headline(document)["scenario"], headline(document)["metric"]) == ("boolq", "quasi_exact_match")
    assert headline(document, "calibration")["low"] is None
    assert headline(document, "robustness")["details"]["interval_from"] == "items"
    assert cells(document)["accuracy", "quasi_exact_match:test"]["value"] == 0.125
    assert [(row["perturbation"], row["reply"]) for row in rows()[2:4]] == [(None, " Yes"), ("typos", " No")]


def test_helm_suite_names_its_own_main_metric_and_placeholders_are_not_numbers(tmp_path, imported):
    suite = tmp_path / "benchmark_output/runs/v1"
    helm_run(suite, "m", [1, 0], [1, 0], [stat("logprob", 0), stat("ece_10_bin", 0.5), stat("perplexity", 1)])
    write(
        suite / "schema.json",
        {"run_groups": [{"name": "boolq", "environment": {"main_name": "exact_match"}}]},
    )
    document = imported(tmp_path / "benchmark_output")
    assert headline(document)["metric"] == "exact_match"
    assert headline(document, "calibration")["value"] is None
    assert ("accuracy", "perplexity") not in cells(document)


def test_a_helm_table_has_no_intervals_and_claims_no_leader(tmp_path, imported, command):
    header = [{"value": "Model"}, {"value": "Mean win rate", "lower_is_better": False}] + [
        {"value": f"BoolQ - {metric}", "lower_is_better": lower, "metadata": {"run_group": "BoolQ"}}
        for metric, lower in (("EM", False), ("ECE (10-bin)", True), ("# eval", None))
    ]
    table = [[{"value": value} for value in row] for row in (("a", 1, 0.8, 0.1, 9), ("b", 0, 0.7, None, 9))]
    document = imported(write(tmp_path / "group.json", [{"header": header, "rows": table}]))
    found = [(c["model"], c["category"], c["value"], c["low"]) for c in document["cells"] if c["value"]]
    assert found == [
        ("a", "accuracy", 0.8, None),
        ("a", "calibration", 0.1, None),
        ("b", "accuracy", 0.7, None),
    ]
    shown = command("show", "out").out
    assert "80.0%" in shown
    assert not any(claim in shown for claim in ("ahead", "0 items", "0-shot"))
    assert command("rank", "out", "--json").json["models"][0]["model"] == "a"


def test_real_logs_keep_their_scores(imported, rows):
    document = imported(shared_path("data/helm/runs"), shared_path("data/logs"))
    mains = [cell for cell in document["cells"] if cell["headline"] and cell["category"] == "accuracy"]
    assert {cell["scenario"].partition(":")[0]: (cell["value"], cell["n"]) for cell in mains} == {
        "bbq": (0.5, 2),
        "commonsense": (0.3, 10),
        "mmlu": (1 / 9, 9),
        "narrative_qa": (0.17424242424242425, 4),
        "math_perturbed_full": (0, 5000),
        "math_rephrased_full": (0.0004, 5000),
        "inspect_evals/arc_easy": (1 / 3, 3),
        "inspect_evals/pubmedqa": (1, 2),
    }
    assert {c["category"] for c in document["cells"] if c["headline"] and c["value"]} == {
        "accuracy",
        "efficiency",
    }
    assert sum(bool(r["prompt"] and r["reply"] is not None and r["score"] is not None) for r in rows()) == 40


def test_a_real_run_is_read_from_its_display_files_too(tmp_path, imported, rows):
    for path in next(shared_path("data/helm/runs").glob("bbq*")).iterdir():
        if path.name != "scenario_state.json":
            write(tmp_path / "run" / path.name, json.loads(path.read_text()))
    imported(tmp_path / "run")
    assert (rows()[0]["id"], rows()[0]["reply"], rows()[0]["prompt"][:13]) == (
        "id58485",
        " B",
        "The following",
    )


def test_real_table(imported):
    path = shared_path("data/helm/groups/safety_scenarios.json")
    table = json.loads(path.read_text())[0]
    expected = {
        (row[0]["value"], heading["metadata"]["run_group"]): cell["value"]
        for row in table["rows"]
        for heading, cell in list(zip(table["header"], row, strict=True))[2:]
        if "value" in cell
    }
    found = {
        (c["model"], c["scenario"]): c["value"] for c in imported(path)["cells"] if c["value"] is not None
    }
    assert found == expected
