import numpy as np
import pytest

from holoeval.judging.rating import rate
from tests.support.judged import annotations_of, length_loving, rows_from, rows_of, write_json

VERDICTS = [1, 2, 2, 1.5] * 10


@pytest.fixture(autouse=True)
def _in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def winrate(command, tmp_path):
    """Rate these lists of rows, each in a file of its own."""

    def run(*models, flags=("--json",)):
        files = [write_json(tmp_path / f"{n}.json", rows) for n, rows in enumerate(models)]
        return command("winrate", *files, *flags)

    return run


def test_raw_figures_are_worked_by_hand(winrate):
    board = winrate(rows_of("m", [2, 2, 1, 1.5, None], lengths=[10, 20, 30, 40, 54])).json
    [row] = board["models"]
    assert list(board["stamp"]) == ["judge", "reference", "prompts", "protocol"]
    assert (row["win_rate"], row["n_total"], row["n_unscored"], row["avg_length"]) == (62.5, 4, 1, 30)
    assert row["standard_error"] == pytest.approx(100 * np.sqrt(0.6875 / 3) / 2)
    assert row["lc_low"] < row["length_controlled_winrate"] < row["lc_high"]
    assert "too few" in row["warnings"][0]


@pytest.mark.parametrize("preferences", [[2], [1, 2], [None, 2], [1.5] * 3])
def test_tiny_files_have_wide_intervals(winrate, preferences):
    [row] = winrate(rows_of("m", preferences), flags=["--style-control", "--json"]).json["models"]
    assert row["lc_high"] - row["lc_low"] > 60


def test_no_readable_verdict_is_not_a_rate_of_zero(winrate):
    models = rows_of("mute", [None] * 40), rows_of("a", VERDICTS), rows_of("b", [1] * 40)
    rows = winrate(*models, flags=["--bradley-terry", "--json"]).json["models"]
    assert [(row["model"], row["win_rate"]) for row in rows] == [("a", 62.5), ("b", 0), ("mute", None)]
    assert "not measured" in winrate(*models, flags=()).out


def test_on_own_prompts_control_reorders_a_padded_model(winrate):
    judged = length_loving(np.random.default_rng(0), 600, [(-0.4, 0.6), (0.3, -0.4), (0, 0)], weighted=True)
    models = [
        rows_from(name, each.pairs) for name, each in zip(("padded", "good", "plain"), judged, strict=True)
    ]
    board = winrate(*models, flags=["--style-control", "--json"]).json
    rows = {row["model"]: row for row in board["models"]}
    assert list(rows) == ["good", "plain", "padded"]
    assert rows["padded"]["win_rate"] > rows["good"]["win_rate"]
    assert rows["padded"]["rating"]["high"] < 1000 < rows["good"]["rating"]["low"]
    assert rows["padded"]["length_controlled_winrate"] == pytest.approx(100 * judged[0].truth, abs=3)
    assert board["length_control"]["difficulty"] == "fitted"
    assert "difficulty is left out" in winrate(models[0], flags=()).out


@pytest.mark.parametrize(
    ("other", "named"),
    [
        (rows_of("b", VERDICTS, annotator="rival"), "judge (judge, against rival)"),
        (rows_of("b", VERDICTS, generator_1="old"), "reference (base, against old)"),
        (rows_of("b", VERDICTS, output_1="Another generation."), "its answers differ on 40"),
        (rows_of("b", [1.7] * 40), "weighted"),
        (rows_of("b", VERDICTS, protocol="another prompt"), "another prompt"),
        (rows_of("b", VERDICTS[:20]), "differ in prompts"),
    ],
)
def test_different_stamps_never_share_a_board(winrate, other, named):
    done = winrate(rows_of("a", VERDICTS), other)
    assert done.code == 2
    assert named in done.err


def test_a_few_lost_prompts_are_counted_and_shared_drops_them_for_all(winrate):
    models = rows_of("a", VERDICTS), rows_of("b", [None, *VERDICTS[1:38]])
    board = winrate(*models).json
    assert {row["model"]: (row["n_total"], row["n_missing"]) for row in board["models"]} == {
        "a": (40, 0),
        "b": (37, 2),
    }
    assert "2 for b" in " ".join(board["notes"])
    shared = winrate(*models, flags=["--shared", "--json"]).json
    assert [row["n_total"] for row in shared["models"]] == [37, 37]
    assert shared["stamp"]["prompts"].startswith("37 prompts")


@pytest.mark.parametrize(
    ("files", "named"),
    [
        ({"difficulty": "index,instruction_difficulty\n0,1"}, "add --prompts"),
        (
            {"prompts": "instruction\nAnother", "difficulty": "index,difficulty\n0,1"},
            "not among the tables' prompts",
        ),
        ({"prompts": "instruction\nA\nB", "difficulty": "index,difficulty\n0,1"}, "not the 2 of --prompts"),
        ({"difficulty": "instruction,difficulty\nPrompt 0,1"}, "lacks 39"),
        ({"difficulty": "instruction,difficulty\nPrompt 0,hard"}, "not a number"),
        ({"anchor": "model,preference,std_delta_len,difficulty\nx,0.2,1,0"}, "with --difficulty"),
        ({"human": "instruction,preference\nPrompt 0,0\nPrompt 1,1"}, "scale is unclear"),
        ({"human": "instruction,preference\nPrompt 0,maybe"}, "row 2: the preference is 'maybe'"),
        ({"human": "instruction,preference\nAnother,2"}, "No human label belongs"),
        ({"ranking": "model,notes\nm,good"}, "no column of numbers"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(winrate, tmp_path, files, named):
    for flag, text in files.items():
        (tmp_path / f"{flag}.csv").write_text(text)
    done = winrate(
        rows_of("m", VERDICTS), flags=[word for flag in files for word in (f"--{flag}", f"{flag}.csv")]
    )
    assert done.code == 2
    assert named in done.err


def test_the_references_own_variants_anchor_the_slope(winrate, tmp_path):
    variants = length_loving(np.random.default_rng(0), 400, [(0, -0.6), (0, 0.6), (0, 0.5)], weighted=True)
    flags = ["--json"]
    for name, each in zip(("base_concise", "base_verbose"), variants, strict=False):
        flags += ["--anchor", write_json(tmp_path / f"{name}.json", rows_from(name, each.pairs))]
    pairs = variants[2].pairs
    indifferent = rows_of("m", [1.4] * 400, pairs.lengths, pairs.reference_lengths)
    assert winrate(indifferent).json["models"][0]["length_weight"] == pytest.approx(0, abs=0.01)
    board = winrate(indifferent, flags=flags).json
    assert board["length_control"]["guard"] == "anchor"
    assert board["models"][0]["length_weight"] < -0.3


@pytest.mark.parametrize("words", [("2", "1", "1.5"), ("Win", "loss", "TIE"), ("m", "reference", "draw")])
def test_human_labels_are_numbers_or_words(winrate, tmp_path, words):
    lines = [f"Prompt {n},m,{words[kind]}" for n, kind in enumerate([0, 1, 1, 2])]
    (tmp_path / "people.csv").write_text(
        "\n".join(["Prompt,Model,Label", *lines, "Prompt 9,m,", "Stray,m,2"])
    )
    done = winrate(rows_of("m", VERDICTS), rows_of("z", [1] * 40), flags=["--human", "people.csv", "--json"])
    labelled, other = (row["human_corrected"] for row in done.json["models"])
    assert (labelled["value"], labelled["n"], other) == (0.375, 4, None)
    assert "1 of the 5 human labels" in done.err


def test_labels_in_the_annotations_layout_follow_their_outputs(winrate, tmp_path):
    rows = rows_of("m", VERDICTS)
    swapped = {"output_1": rows[1]["output_2"], "output_2": rows[1]["output_1"], "preference": 1}
    labels = [rows[0] | {"preference": 2}, rows[1] | swapped, rows[2] | {"output_2": "An older answer."}]
    done = winrate(rows, flags=["--human", write_json(tmp_path / "people.json", labels), "--json"])
    corrected = done.json["models"][0]["human_corrected"]
    assert (corrected["value"], corrected["n"]) == (1, 2)


def test_labels_for_several_models_must_name_theirs(winrate, tmp_path):
    (tmp_path / "people.jsonl").write_text('{"instruction": "Prompt 0", "preference": 2}')
    done = winrate(rows_of("a", VERDICTS), rows_of("b", VERDICTS), flags=["--human", "people.jsonl"])
    assert done.code == 2
    assert "'model' column" in done.err


def test_a_rank_column_counts_down(winrate, tmp_path):
    (tmp_path / "outside.csv").write_text(
        "model,rank,elo\n" + "".join(f"M{n},{9 - n},{n}\n" for n in range(6))
    )
    models = [rows_of(f"m{n}", [1.2 + n / 10 + 0.01] * 40) for n in range(6)]
    board = winrate(*models, flags=["--ranking", "outside.csv", "--json"]).json
    assert [(each["n"], each["raw"]) for each in board["spearman"]] == [(6, pytest.approx(1))] * 2


def test_the_flip_rate_counts_pairs_read_in_both_orders():
    orders = [(2, 2), (2, 1), (1.2, 1.4), (1.9, 1.8), (2, None)]
    rows = [row | {"orders": each} for row, each in zip(rows_of("m", [2] * 5), orders, strict=True)]
    assert rate([annotations_of(rows)]).models[0].flip_rate == 0.25


def test_a_canned_model_is_marked_unless_the_reference_is_as_canned(winrate):
    refusal = "I am sorry, but I cannot help with that request."
    shown = winrate(rows_of("[red]m\x1b[2J", VERDICTS, output_2=refusal), flags=()).out
    assert "[red]m\\x1b[2J FLAGGED" in shown
    assert not winrate(rows_of("m", VERDICTS, output_1=refusal, output_2=refusal)).json["models"][0][
        "flagged"
    ]


def test_audit_exits_with_1_only_if_a_file_is_flagged(command, tmp_path):
    def outputs(name, answer):
        return write_json(
            tmp_path / name, [{"instruction": f"Add {n} and 1", "output": answer(n)} for n in range(20)]
        )

    honest, canned = outputs("a.json", lambda n: str(n + 1)), outputs("b.json", lambda n: "No idea.")
    assert command("audit", "outputs", honest).code == 0
    done = command("audit", "outputs", honest, canned, "--json")
    assert done.code == 1
    assert [(each["file"], each["flagged"], len(each["reasons"])) for each in done.json["files"]] == [
        (str(honest), False, 0),
        (str(canned), True, 1),
    ]
    assert command("audit", "outputs", "absent.json").code == 2
