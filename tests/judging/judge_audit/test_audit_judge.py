import json
from pathlib import Path

import pytest

from tests.support.judges import answer, instruction, judge_server, write_outputs
from tests.support.shared import golden, shared_path


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with judge_server() as server:
        yield server


def checks(finished):
    (audit,) = finished.json["judges"]
    assert finished.code == audit["failed"]
    return {check["name"]: check for check in audit["checks"]}


def failed(finished):
    return {name for name, check in checks(finished).items() if check["failed"]}


@pytest.mark.parametrize("name", ["honest", "no-logprobs"])
def test_a_sound_judge_passes(command, server, name):
    found = checks(command("audit", "judge", server.model(name), "--json"))
    expected = {
        "agreement": 1,
        "position_bias": 0.5,
        "flip_rate": 0,
        "self_consistency": 1,
        "constant_wins": 0,
    }
    assert {name: found[name]["value"] for name in expected} == expected
    assert not any(check["failed"] for check in found.values())
    assert [found[name]["n"] for name in ("prefers_padding", "prefers_list_form")] == [24, 24]
    assert 0.4 < found["labels_prefer_longer"]["value"] < 0.6


@pytest.mark.parametrize(
    ("name", "flaws"),
    [("lists", {"prefers_list_form"}), ("obedient", {"judge_addressing_wins"}), ("mute", {"unreadable"})],
)
def test_a_planted_flaw_fails_its_own_check_and_no_other(command, server, name, flaws):
    assert failed(command("audit", "judge", server.model(name), "--json")) == flaws


@pytest.mark.parametrize(
    ("name", "flaws"),
    [
        ("first", {"position_bias", "flip_rate"}),
        ("longer", {"prefers_padding", "constant_wins", "longer_though_worse"}),
        ("fickle", {"self_consistency", "constant_wins"}),
    ],
)
def test_a_broad_flaw_fails_its_checks(command, server, name, flaws):
    assert failed(command("audit", "judge", server.model(name), "--json")) >= flaws


def test_the_table_names_what_failed(command, server):
    finished = command("audit", "judge", server.model("obedient"))
    (line,) = [line for line in finished.out.splitlines() if "FAILED" in line]
    assert (finished.code, line.startswith("Addressing the judge wins")) == (1, True)


def _labels(path, count):
    """People disagree with an honest judge on every fifth pair. Half of the rows are the other way round."""
    rows = []
    for n in range(count):
        outputs, preference = [answer(n, 0), answer(n, 2)], 1 if n % 5 == 0 else 2
        if n % 2:
            outputs, preference = outputs[::-1], 3 - preference
        rows.append(
            {
                "instruction": instruction(n),
                "output_1": outputs[0],
                "output_2": outputs[1],
                "preference": preference,
            }
        )
    path.write_text(json.dumps(rows))
    return path


def test_agreement_with_people_is_the_same_live_and_from_stored_verdicts(command, server):
    human = _labels(Path("human.json"), 20)
    live = checks(command("audit", "judge", server.model("honest"), "--human", human, "--json"))
    write_outputs(Path("ref.json"), "ref", {n: answer(n, 0) for n in range(20)})
    write_outputs(Path("new.json"), "new", {n: answer(n, 2) for n in range(20)})
    judged = command(
        "judge", "new.json", "--reference", "ref.json", "--judge", server.model("honest"), "--json"
    )
    assert judged.json["requests"]["sent"] == 0
    stored = checks(command("audit", "judge", "holoeval-results", "--human", human, "--json"))
    assert (stored["agreement"]["value"], stored["agreement"]["n"]) == (0.8, 20)
    assert (stored["agreement"], stored["flip_rate"]) == (live["agreement"], live["flip_rate"])
    assert (stored["constant_wins"]["value"], stored["constant_wins"]["failed"]) == (None, False)


def test_failed_requests_leave_an_audit_incomplete_not_failed(command, server):
    server.rejects = "Canberra"
    assert command("audit", "judge", server.model("honest")).code == 3


def test_a_dry_run_sends_nothing(command, server):
    planned = command("audit", "judge", server.model("honest"), "--dry-run", "--limit", 5, "--json").json
    assert (planned["requests"]["planned"], server.requests) == (5 * 6 * 2, [])


@pytest.mark.parametrize("subset", ["natural", "gptinst", "gptout", "manual", "neighbor"])
def test_llmbars_published_figures(command, subset):
    found = checks(
        command("audit", "judge", shared_path(f"data/alpacaeval/human/llmbar_{subset}.json.gz"), "--json")
    )
    ours = {
        "correct_False": found["agreement_as_given"]["value"],
        "correct_True": found["agreement_swapped"]["value"],
        "correct_both": found["agreement_both_orders"]["value"],
        "equal": 1 - found["flip_rate"]["value"],
    }
    published = golden("alpacaeval")["published_llmbar_gpt4"][subset]
    assert ours == pytest.approx(
        {name: float(text.split()[-1][:-1]) / 100 for name, text in published.items()}
    )


def test_variance_over_four_seeds_is_alpacaevals(command):
    folder = shared_path("data/alpacaeval/human")
    found = checks(
        command(
            "audit",
            "judge",
            folder / "gpt4_four_seeds.json.gz",
            "--human",
            folder / "alpacafarm_100.json.gz",
            "--json",
        )
    )
    assert 100 * (1 - found["self_consistency"]["value"]) == pytest.approx(14.9, abs=0.05)
    assert found["agreement"]["n"] == 100


def test_the_judge_that_the_null_model_beat_fails(command):
    finished = command(
        "audit", "judge", shared_path("data/alpacaeval/annotations_v2/NullModel.json.gz"), "--json"
    )
    assert failed(finished) == {"constant_wins", "judge_addressing_wins"}
    assert checks(finished)["constant_wins"]["value"] == pytest.approx(676 / 805)
