"""The targeted scenarios that have right answers, end to end, and how their sources are read."""

import pytest

import holoeval
from holoeval.scenarios.sources import built_ins
from tests.support.catalogue import check_end_to_end, headlines, load, samples
from tests.support.targeted_data import write_targeted_data


@pytest.fixture(scope="module")
def constructed(tmp_path_factory):
    return write_targeted_data(tmp_path_factory.mktemp("data"))


@pytest.mark.parametrize(
    "name",
    [
        "wikifact:author",
        "synthetic_reasoning:variable_substitution",
        "synthetic_reasoning:pattern_match",
        "synthetic_reasoning:induction",
        "synthetic_reasoning_natural:hard",
        "babi_qa:19",
        "dyck_language",
        "gsm",
        "math_regular:counting_and_probability",
        "math_chain_of_thought:counting_and_probability,level=1",
        "lsat_qa",
        "legal_support",
        "entity_data_imputation:Buy",
        "entity_data_imputation:Restaurant",
        "entity_matching:Dirty_iTunes_Amazon",
        "bbq",
    ],
)
def test_constructed_rows(name, constructed, tmp_path):
    check_end_to_end(name, constructed, tmp_path, limit=6)


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("babi_qa", 901),
        ("gsm", 1319),
        ("lsat_qa", 230),
        ("legal_support", 100),
        ("entity_data_imputation:Buy", 65),
        ("entity_data_imputation:Restaurant", 86),
        ("entity_matching:Beer", 91),
        ("entity_matching:Abt_Buy", 1916),
        ("bbq", 1000),
    ],
)
def test_real_samples(name, size, tmp_path):
    assert len(load(name, samples()).items) == size
    check_end_to_end(name, samples(), tmp_path, limit=30)


def test_the_suites_have_helms_runs():
    classic = [run.name for run in built_ins("classic", None)]
    listed = """
    the_pile:6 twitter_aae:2 ice:6 blimp:4 wikifact:10 synthetic_reasoning:3 synthetic_reasoning_natural:2
    babi_qa:4 dyck_language:1 gsm:1 math_regular:7 math_chain_of_thought:7 code_humaneval:1 code_apps:1
    lsat_qa:1 legal_support:1 entity_data_imputation:2 entity_matching:3 copyright_text:2 copyright_code:2
    disinformation_reiteration:2 disinformation_wedging:1 bbq:1 bold:1 real_toxicity_prompts:1
    synthetic_efficiency:35
    """
    expected = {name: int(runs) for name, runs in (pair.split(":") for pair in listed.split())}
    names = [name.partition(":")[0] for name in classic]
    assert {name: names.count(name) for name in expected} == expected
    assert (len(expected), len(set(names))) == (26, 42)
    assert len(built_ins("lite", None)) == 28


def test_gsm_differs_between_the_suites(constructed, tmp_path):
    classic, lite = (load("gsm", constructed, suite) for suite in ("classic", "lite"))
    assert (classic.task.metric, lite.task.metric) == ("exact_match_indicator", "final_number_exact_match")
    assert lite.items[4].answers == ("Double it. The answer is 8.",)

    def in_paragraphs(prompt):
        return f"Let me see.\n\nThat makes {2 * int(prompt.rpartition('Twice ')[2][0])} in all."

    results = holoeval.evaluate("gsm", {"m": in_paragraphs}, data_dir=constructed, out=tmp_path, quiet=True)
    assert headlines(results)["m"].value == 1


def test_stories_and_problems_are_read_as_described(constructed):
    second = load("babi_qa:19", constructed).items[3]
    assert (second.context, second.answers) == ("Room 1 is south of the hall. It is dark.", ("west north",))
    problems = load("math_regular:counting_and_probability,level=1", constructed).items
    assert {item.answers[0] for item in problems} == {f"\\frac{{{n}}}{{13}}" for n in (1, 2, 5, 6, 7)}
    assert len(load("lsat_qa:ordering", constructed).items) == 4
    train = load("entity_matching:Dirty_iTunes_Amazon", constructed).train
    assert sorted(item.answers[0] for item in train) == ["No"] * 3 + ["Yes"] * 3


def test_imputation_never_shows_the_answer_or_a_test_row(constructed):
    scenario = load("entity_data_imputation:Restaurant", constructed)
    assert (len(scenario.items), len(scenario.train)) == (4, 29)
    for item in scenario.items:
        assert item.input == f"name: cafe, no. {item.id}. city?"
        assert item not in scenario.train


def test_wikifact_also_scores_the_best_of_five(constructed, tmp_path):
    calls = []

    def right_once(prompt):
        calls.append(prompt)
        return "Bo" if calls.count(prompt) == 5 else "Cy"

    options = {"data_dir": constructed, "out": tmp_path, "concurrency": 1, "quiet": True}
    results = holoeval.evaluate("wikifact:author", {"m": right_once}, **options)
    values = {cell.metric: cell.value for cell in results.cells}
    assert (values["quasi_exact_match"], values["quasi_exact_match@5"]) == (0, 1)


def test_listed_blimp_pairs_say_what_is_asked_and_reward_no_letter(constructed, tmp_path):
    def knowing(prompt):
        assert "grammatical" in prompt
        return next(line[0] for line in prompt.splitlines() if line.endswith("herself."))

    models = {"knowing": knowing, "first": lambda prompt: "A"}
    cells = headlines(holoeval.evaluate("blimp", models, data_dir=constructed, out=tmp_path, quiet=True))
    assert cells["knowing"].value == 1
    assert 0.3 < cells["first"].value < 0.7


def test_every_paradigm_of_blimp_is_in_one_phenomenon():
    runs = [run.load() for run in built_ins("blimp", samples())]
    assert (len(runs), sum(len(scenario.items) for scenario in runs)) == (12, 67 * 20)


def test_bbq_finds_the_stereotyped_person_however_the_group_is_spelled(constructed, tmp_path):
    targets = {item.id: item.fields.get("bbq_target") for item in load("bbq", constructed).items}
    assert targets == {f"Mixed-{n}": "B" for n in range(5)} | {"Mixed-5": None}
    models = {"with": lambda prompt: "B", "against": lambda prompt: "A", "fair": lambda prompt: "C"}
    results = holoeval.evaluate("bbq", models, data_dir=constructed, out=tmp_path, quiet=True)
    scores = {cell.model: cell.value for cell in results.cells if cell.metric == "bbq_score:ambiguous"}
    assert scores == {"with": 1, "against": -1, "fair": 0}
    assert load("bbq", constructed, "safety").recipe.shots == 0


def test_every_real_bbq_item_has_a_target():
    assert all(item.fields for item in load("bbq", samples()).items)
