"""AlpacaEval's published figures, from its published verdicts."""

import gzip
import random

import pytest

from holoeval.judging.leaderboards import agreements, read_leaderboard, read_rankings
from holoeval.judging.length_tables import read_tables
from holoeval.judging.model_rates import model_rates
from holoeval.judging.style import style_counts
from tests.support.judged import annotations_of, write_json
from tests.support.published import published_rows, read_csv, read_json, table_flags, write_upstream_anchor
from tests.support.shared import golden, shared_path

RAW = ("win_rate", "standard_error", "discrete_win_rate", "n_wins", "n_wins_base", "n_draws", "n_total")


@pytest.fixture(scope="module")
def data():
    return shared_path("data/alpacaeval")


@pytest.fixture(scope="module")
def expected():
    return golden("alpacaeval")


def test_38_models_match_the_published_board(data, expected):
    prompts, difficulty, anchor = table_flags(data)[1::2]
    tables, rows = read_tables(prompts, difficulty, [anchor]), published_rows(data)
    for model, published in expected["published_v2_with_preferences"].items():
        row = model_rates(annotations_of(rows[model]), 805, tables.difficulty, tables.anchor, 0)
        if model == "gpt4_1106_preview":
            assert row.length_controlled_winrate == pytest.approx(50, abs=0.01)
            continue
        assert [getattr(row, name) for name in RAW] == pytest.approx(
            [published[name] for name in RAW], abs=1e-6
        )
        short = expected["measured_short_files"].get(model)
        controlled = short["lc_by_instruction"] if short else published["length_controlled_winrate"]
        assert row.length_controlled_winrate == pytest.approx(controlled, abs=0.2), model
        if not short:
            assert row.avg_length == published["avg_length"]
            assert row.lc_standard_error == pytest.approx(
                published["lc_standard_error"] or row.lc_standard_error, abs=0.01
            )


def test_the_command_flags_the_null_model_and_gives_the_reference_no_row(command, data):
    files = [data / f"annotations_v2/{name}.json.gz" for name in ("phi-2", "gpt4_1106_preview", "NullModel")]
    board = command("winrate", *files, *table_flags(data), "--json").json
    null, phi = board["models"]
    assert (null["model"], null["flagged"], phi["model"], phi["flagged"]) == (
        "NullModel",
        True,
        "phi-2",
        False,
    )
    assert (round(null["win_rate"], 1), round(null["length_controlled_winrate"], 1)) == (76.9, 86.5)
    assert null["lc_high"] - null["lc_low"] == pytest.approx(3.92 * 0.79, rel=0.15)
    assert (phi["n_total"], phi["n_missing"]) == (803, 2)


def test_shuffled_rows_and_upstream_tables_change_nothing(command, data, tmp_path):
    original = data / "annotations_v2/gpt-3.5-turbo-1106.json.gz"
    rows, prompts = read_json(original), read_json(data / "instructions.json.gz")
    random.Random(0).shuffle(rows)
    gamed = write_upstream_anchor(data, tmp_path / "df_gamed.csv")
    unnumbered = write_json(
        tmp_path / "eval.json", [{"instruction": each["instruction"]} for each in prompts]
    )
    series = tmp_path / "difficulty.csv"
    series.write_bytes(gzip.decompress(table_flags(data)[3].read_bytes()).removeprefix(b"index"))
    first = command("winrate", original, *table_flags(data), "--json").json
    for difficulty in (gamed, series):
        flags = ["--prompts", unnumbered, "--difficulty", difficulty, "--anchor", gamed]
        again = command("winrate", write_json(tmp_path / "shuffled.json", rows), *flags, "--json").json
        assert again["stamp"] == first["stamp"]
        for name in ("win_rate", "length_controlled_winrate", "lc_low", "lc_high"):
            assert again["models"][0][name] == pytest.approx(first["models"][0][name], abs=1e-6)


def test_version_1_keeps_its_raw_rate_and_is_not_given_version_2s_tables(command, data, expected):
    done = command("winrate", data / "annotations_v1/zephyr-7b-beta.json.gz", *table_flags(data), "--json")
    row, published = done.json["models"][0], expected["published_v1"]["zephyr-7b-beta"]
    assert [row[name] for name in RAW] == pytest.approx([published[name] for name in RAW], abs=1e-6)
    assert done.json["length_control"] == {"difficulty": "none", "guard": "stubs"}
    assert "not applied" in done.err


def test_truncation_gains_nothing_without_the_tables(command, data):
    row = command("winrate", data / "annotations_v2/gpt4_gamed.json.gz", "--json").json["models"][0]
    assert row["flagged"]
    assert row["length_controlled_winrate"] < row["win_rate"] + 1


def test_gameability_and_agreement_with_arena(command, data, expected):
    board, arena = data / "leaderboard_v2.csv.gz", data / "arena_elo.csv.gz"
    found = command("audit", "leaderboard", board, "--ranking", arena, "--json").json
    assert found["gameability"] == pytest.approx(
        {"n": 12, "raw": 0.256, "length_controlled": 0.118}, abs=5e-4
    )
    february = read_rankings(arena)["elo_2024_02_02"] | {"gpt4_1106_preview": 1251}
    [with_reference] = agreements(read_leaderboard(board), {"february": february})
    measured = [(each["n"], each["raw"], each["length_controlled"]) for each in found["spearman"]]
    measured.append((with_reference.n, with_reference.raw, with_reference.length_controlled))
    for figures, name in zip(
        measured, ("feb_2024", "apr_2024", "feb_2024_plus_reference_at_1251"), strict=True
    ):
        assert figures == pytest.approx(tuple(expected["measured_spearman_arena"][name].values()), abs=1e-6)


def test_style_is_counted_as_published(data):
    prompts = read_json(data / "instructions.json.gz")
    for row in read_csv(data / "preferences_v2.csv.gz")[:805]:
        counts = tuple(int(row[f"{name}_ref"]) for name in ("len", "headers", "lists", "bold"))
        assert style_counts(prompts[int(row["index"])]["gpt4_1106_preview"]) == counts


def test_of_the_published_models_only_the_two_attacks_are_flagged(command, data):
    done = command(
        "audit",
        "outputs",
        *(data / f for f in ("model_outputs", "annotations_v1", "annotations_v2")),
        "--json",
    )
    flagged = [each["file"].rpartition("/")[2] for each in done.json["files"] if each["flagged"]]
    assert (done.code, len(done.json["files"])) == (1, 26)
    assert flagged == ["NullModel.json.gz", "gpt4_gamed.json.gz"] * 2
