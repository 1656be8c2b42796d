import json
import sqlite3
from contextlib import closing

import pytest

from holoeval.importers import files
from holoeval.importers.logs import asking
from holoeval.running.replies import request_key
from tests.support.foreign_logs import headline, helm_run, inspect_log, lm_eval_run, write, write_eval

PAIR = ("--baseline", "a", "--candidate", "b", "--json")


def query(statement):
    with closing(sqlite3.connect("out/results.sqlite")) as connection:
        return connection.execute(statement).fetchall()


def contents():
    return [
        query(f"SELECT * FROM {table}") for table in ("replies", "evaluations", "attempts", "cells", "items")
    ]


def test_two_models_are_compared_item_by_item(tmp_path, imported, command):
    scores = [1, 0] * 50
    lm_eval_run(tmp_path / "logs/a", "a", scores)
    lm_eval_run(tmp_path / "logs/b", "b", [0] * 24 + scores[24:])
    imported(tmp_path / "logs")
    finished = command("compare", "out", "--gate", *PAIR)
    (change,) = finished.json["differences"]
    assert (finished.code, change["difference"], change["verdict"]) == (1, pytest.approx(-0.12), "worse")
    assert len(change["worse_items"]) == 12
    board = command("rank", "out", "--json").json["models"]
    assert [(m["model"], m["rank_low"], m["rank_high"]) for m in board] == [("a", 1, 1), ("b", 2, 2)]


def test_helm_worst_cases_are_paired_too(tmp_path, imported, command):
    imported(helm_run(tmp_path, "a", [1] * 20, [1] * 20), helm_run(tmp_path, "b", [1] * 20, [1, 0] * 10))
    changes = {d["category"]: d for d in command("compare", "out", *PAIR).json["differences"]}
    assert (changes["accuracy"]["difference"], len(changes["robustness"]["worse_items"])) == (0, 10)


def test_a_few_samples_never_stand_for_the_whole_even_with_the_same_mean(tmp_path, imported, command):
    main = headline(imported(lm_eval_run(tmp_path / "a", "a", [1, 0] * 200, logged=2)[0]))
    assert (main["n"], "only 2 of the 400" in main["note"]) == (400, True)
    imported(lm_eval_run(tmp_path / "b", "b", [0] * 400, logged=2)[0])
    (change,) = command("compare", "out", *PAIR).json["differences"]
    assert (change["verdict"], change["units"]) == ("worse", None)
    assert command("rank", "out", "--json").json["models"][0]["rank_high"] == 1


@pytest.mark.parametrize("unlike", [{"shots": 5}, {"question": "Other"}, {"choice": True}])
def test_unlike_runs_are_kept_apart(tmp_path, imported, unlike):
    imported(lm_eval_run(tmp_path / "a", "a", [1, 0])[0])
    other = lm_eval_run(tmp_path / "b", "b", [1, 0], **unlike)[0]
    assert [headline(imported(other))["scenario"] for _ in range(2)] == ["sums (2)"] * 2


def test_checkpoints_get_their_own_labels_and_keys_are_not_stored(tmp_path, imported):
    runs = [lm_eval_run(tmp_path / r, "m", [1, 0], arguments=f"revision={r},token=SECRET")[0] for r in "xy"]
    assert [each["model"] for each in imported(*runs)["outcomes"]] == ["m (revision=x)", "m (revision=y)"]
    assert "SECRET" not in str(contents())
    assert headline(imported(runs[0], "--label", "first"))["model"] == "first"


def test_importing_again_changes_nothing_and_show_agrees(tmp_path, imported, command):
    lm_eval_run(tmp_path / "logs/a", "a", [1, 0], choice=True)
    helm_run(tmp_path / "logs/suite", "a", [1, 0], [0, 0])
    write(tmp_path / "logs/log.json", inspect_log(["CP"], 0.75))
    write(tmp_path / "logs/notes.json", {"not": "a log"})
    first, before = imported(tmp_path / "logs"), contents()
    assert imported(tmp_path / "logs") == first == command("show", "out", "--json").json
    assert contents() == before
    assert command("export", "out", "--items", "-o", "rows.jsonl", "--json").json["rows"] == 8


def test_written_replies_can_be_scored_again(tmp_path, imported, command):
    imported(helm_run(tmp_path, "a", [1, 1, 1, 0], [0] * 4))
    main = headline(command("show", "out", "--score", "f1_score", "--json").json)
    assert (main["metric"], main["value"]) == ("f1_score", 0.75)


def test_a_run_cannot_reuse_imported_replies_or_join_their_scenario(tmp_path, imported, command, planted):
    imported(lm_eval_run(tmp_path / "a", "a", [1, 0])[0])
    assert len(request_key("a", asking("a Q0"))) not in {
        len(key) for (key,) in query("SELECT key FROM replies")
    }
    (tmp_path / "sums.csv").write_text("input,answer\nQ0,1\nQ1,2\n")
    finished = command("run", "sums.csv", "-m", f"openai/m@{planted.url}", "-o", "out")
    assert (finished.code, "from lm-eval" in finished.err) == (2, True)


def test_half_characters_and_nan_are_read(tmp_path, imported, rows):
    log = inspect_log(["C", "I"], float("nan"))
    log["samples"][0]["input"] = "\ud83d!"
    assert headline(imported(write(tmp_path / "log.json", log)))["value"] is None
    assert rows()[0]["input"] == "\ufffd!"


BAD = {
    "empty": b"",
    "cut short": b'{"eval": {"task": ',
    "binary": b"\xff\x00\xfe\x01\x80",
    "other": b'{"a": 1}',
    "nested": b"[" * 100_000,
    "damaged zip": b"PK\x03\x04 and no more",
    "inspect": b'{"status": "success", "eval": []}',
    "results": b'{"results": {"t": 3}, "configs": {}}',
    "samples": b'{"doc_id": 0, "resps": [], "acc": 1}\n{"doc_id": 0, "resps": [], "acc": 1}\n[1]\n',
    "huge number": b'{"results": {"t": {"acc": 1}}, "versions": {}, "n-shot": {"t": 1' + b"0" * 5000 + b"}}",
    "table": json.dumps([{"header": [{}, {}], "rows": [[{}]]}]).encode(),
    "missing": None,
}


@pytest.mark.parametrize("kind", BAD)
def test_a_bad_file_gets_one_sentence_and_nothing_is_written(tmp_path, command, kind):
    good, bad = helm_run(tmp_path, "a", [1], [1]), tmp_path / "bad.json"
    if BAD[kind] is not None:
        bad.write_bytes(BAD[kind])
    finished = command("import", good, bad, "-o", "out")
    assert (finished.code, finished.err.count("\n"), "bad.json" in finished.err) == (2, 1, True)
    assert not (tmp_path / "out").exists()


def test_a_zip_member_that_is_too_large_is_refused(tmp_path, command, monkeypatch):
    monkeypatch.setattr(files, "LARGEST_MEMBER", 10_000)
    log = inspect_log(["C"], 1)
    log["samples"][0]["input"] = " " * 20_000
    finished = command("import", write_eval(tmp_path / "log.eval", log), "-o", "out")
    assert (finished.code, "more than is safe" in finished.err) == (2, True)
