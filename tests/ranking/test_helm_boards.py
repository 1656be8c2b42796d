"""HELM's published boards, through the command."""

import csv
import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest

from holoeval.stats.rank_checks import spearman
from tests.support.boards import store
from tests.support.shared import golden_cases, shared_path

CONTAMINATED = ("HellaSwag", "OpenbookQA", "BoolQ", "IMDB", "CNN/DailyMail", "XSUM")
FLAGS = {
    "mean_score": ["--by", "mean-score"],
    "mean_win_rate": ["--by", "mean-win-rate"],
    "mean_win_rate_before_tie_fix": ["--ties", "row-order"],
}


def each(section):
    return pytest.mark.parametrize("case", golden_cases("helm/boards", section))


def rows_of(file):
    path = shared_path(f"data/helm/{file}")
    if path.suffix == ".json":
        table = json.loads(path.read_text(encoding="utf-8"))[0]
        return [[cell.get("value", "") for cell in row] for row in [table["header"], *table["rows"]]]
    with path.open(encoding="utf-8", newline="") as lines:
        return list(csv.reader(lines))


def published(file):
    return {row[0]: float(row[1]) for row in rows_of(file)[1:] if row[1] not in ("", "-")}


@pytest.fixture
def board(ranked, tmp_path):
    def run(case, rule, without=None):
        header, *rows = rows_of(case["file"])
        if case.get("keep_top"):
            rows = sorted(rows, key=lambda row: -float(row[1]))[: case["keep_top"]]
        for row in rows:
            if case.get("drop_contaminated") and row[0] == "T0pp 11B":
                row[:] = [
                    "" if h.startswith(CONTAMINATED) else cell for h, cell in zip(header, row, strict=True)
                ]
        with (tmp_path / "grid.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([header, *(row for row in rows if row[0] != without)])
        return ranked(tmp_path / "grid.csv", *FLAGS[rule], *["--lower-is-better"] * case["lower_is_better"])

    return run


def assert_top(document, expected):
    for row, entry in zip(document["models"], expected, strict=False):
        assert (row["model"], row["value"]) == (entry["model"], pytest.approx(entry["value"], abs=1e-9))


def changes(document, kind):
    return {
        change["change"]: change["leader"] for change in document["leader_changes"] if change["kind"] == kind
    }


@each("recomputed_vs_published")
def test_recomputed_boards(case, board):
    document, theirs = board(case, case["rule"]), published(case["file"])
    assert_top(document, [case["leader"]])
    ours, theirs = np.array([(v, theirs[m]) for m, v in document["values"].items() if m in theirs]).T
    assert spearman(ours, theirs) == (pytest.approx(case["spearman"], abs=1e-9), case["n"])
    assert np.abs(ours - theirs).max() == pytest.approx(case["max_abs_difference"], abs=1e-9)
    assert all(row["rank_low"] <= row["rank"] <= row["rank_high"] for row in document["models"])


@each("leader_changes_on_removal")
def test_removing_a_rival_moves_the_lead(case, board):
    before = board(case, "mean_win_rate")
    assert_top(before, case["top_two_before"])
    assert changes(before, "model")[case["removed"]] == case["top_two_after"][0]["model"]
    assert_top(board(case, "mean_win_rate", without=case["removed"]), case["top_two_after"])


@each("leader_stability_on_whole_grids")
def test_no_other_removal_moves_it(case, board):
    assert sorted(changes(board(case, "mean_win_rate"), "model")) == sorted(
        case["removals_that_change_the_leader"]
    )


@each("leader_by_win_rate_and_by_mean")
def test_the_rule_picks_the_leader(case, board):
    by_wins, by_mean = case["top_two_by_mean_win_rate"], case["top_two_by_mean_score"]
    document = board(case, "mean_win_rate")
    assert_top(document, by_wins)
    assert_top(board(case, "mean_score"), by_mean)
    differ = by_wins[0]["model"] != by_mean[0]["model"]
    assert changes(document, "rule") == ({"mean-score": by_mean[0]["model"]} if differ else {})


@each("metric_rank_correlations")
def test_correlations_of_published_win_rates(case):
    a, b = published(case["a"]), published(case["b"])
    pairs = np.array([(a[model], b.get(model, np.nan)) for model in a])
    assert spearman(*pairs.T) == (pytest.approx(case["spearman"], abs=1e-9), case["n"])


@pytest.mark.parametrize("case", golden_cases("helm/aggregation", "sub_scenario_cell_cases"))
def test_subjects_make_one_published_cell(case, ranked, grid, tmp_path):
    for subject, trials in enumerate(case["trial_means_per_run"]):
        store(tmp_path / "out", f"mmlu:subject={subject}", {"new": [np.mean(trials)] * 4}, trials=len(trials))
    document = ranked(tmp_path / "out", "--against", grid("model,MMLU\nold,0.1\n"), "--by", "mean-score")
    assert document["values"]["new"] == pytest.approx(case["cell_value"], abs=1e-9)


def test_the_commands_in_the_docs_run(command, tmp_path, monkeypatch):
    for path in shared_path("data/helm/grids").glob("derived_*.csv"):
        (tmp_path / path.name.removeprefix("derived_")).symlink_to(path)
    store(tmp_path / "holoeval-results", "boolq", {"mine": [1, 1, 1, 0] * 5})
    page = (Path(__file__).parents[2] / "docs/ranks.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    lines, printed = re.findall(r"^holoeval rank (.*)$", page, re.MULTILINE), ""
    assert len(lines) >= 5
    for line in lines:
        words = [
            name
            for word in shlex.split(line)
            for name in (sorted(Path().glob(word)) if "*" in word else [word])
        ]
        code, out, err = command(*words)
        assert code == 0, err
        assert max(map(len, out.splitlines())) <= 100
        printed += out
    quoted = "".join(re.findall(r"^```text\n(.*?)^```", page, re.MULTILINE | re.DOTALL)).splitlines()
    assert quoted
    assert set(quoted) - {"..."} <= set(printed.splitlines())
