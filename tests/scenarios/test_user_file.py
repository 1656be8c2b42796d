import json

import pytest

from holoeval import InputError
from holoeval.scenarios.user_file import read_scenario
from tests.support.shared import shared_path


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / ("cases.csv" if isinstance(content, str) else "cases.jsonl")
        path.write_text(content if isinstance(content, str) else "\n".join(map(json.dumps, content)), "utf-8")
        return read_scenario(path, **options)

    return read


def with_answers(answers):
    return [{"input": f"Question {n}", "answer": answer} for n, answer in enumerate(answers)]


def test_columns_are_found_in_any_case_and_values_stay_text(read):
    scenario = read(
        " ID , Question ,EXPECTED,Group,Notes\n01,Bond's number?,007,spies,x\n02,Null in Python?,None,,y\n"
    )
    assert scenario.name == "cases"
    assert [(i.id, i.answers, i.group, i.fields) for i in scenario.items] == [
        ("01", ("007",), "spies", {"notes": "x"}),
        ("02", ("None",), None, {"notes": "y"}),
    ]


def test_two_columns_for_one_role_ask_which(read):
    content = "question,text,answer\nq,t,a\n"
    with pytest.raises(InputError, match=r"'question', 'text'.*--input question"):
        read(content)
    assert read(content, columns={"input": "TEXT"}).items[0].input == "t"
    assert read(content, columns={"context": "text"}).items[0].context == "t"


@pytest.mark.parametrize(
    ("answers", "kind"),
    [
        (["yes", "no", "Yes", "no"], "classification"),
        (["0", "1"] * 5, "classification"),
        ([f"intent_{n % 40}" for n in range(400)], "classification"),
        ([str(n % 15) for n in range(200)], "short"),
        (["Paris", "Rome", "Oslo", "Paris"], "short"),
        ([["a", "b"], "b", "a", "b"], "short"),
        ([f"It takes a whole long sentence to answer question number {n}." for n in range(4)], "long"),
        (["", "", ""], "open"),
    ],
)
def test_the_answers_decide_the_kind_of_task(read, answers, kind):
    assert read(with_answers(answers)).task.kind == kind


def test_labels_that_differ_in_case_are_one_label(read):
    scenario = read(with_answers(["yes", "no", "Yes", "no", "yes"]))
    assert scenario.task.labels == ("no", "yes")
    assert scenario.items[2].answers == ("yes",)


def test_the_kind_can_be_overridden(read):
    assert read(with_answers(["yes", "no"] * 3), kind="short").task.labels == ()


@pytest.mark.parametrize(
    ("cell", "answers"),
    [
        ('"[""NYC"", ""New York""]"', ("NYC", "New York")),
        ("\"['NYC', 'New York']\"", ("NYC", "New York")),
        ("['NYC' 'New York']", ("NYC", "New York")),
        ('"[1, 2, 3]"', ("[1, 2, 3]",)),
        ("[citation needed]", ("[citation needed]",)),
        ('"2 + 2 = 4\n#### 4"', ("4",)),
    ],
)
def test_a_cell_may_list_several_answers(read, cell, answers):
    assert read(f"input,answer\nq,{cell}\n").items[0].answers == answers


@pytest.mark.parametrize(
    "content",
    [
        "question,A,B,C,answer\nq,red,green,,B\n",
        "question,option_a,option_b,answer\nq,red,green,(b)\n",
        "question,choices,answer\nq,red|green,Green\n",
        'question,options,answer\nq,"[""A. red"", ""B. green""]",B. green\n',
        "q,red,green,B\n",
        [{"question": "q", "choices": {"B": "green", "A": "red"}, "answer": "B"}],
        [{"question": "q", "choices": {"text": ["red", "green"], "label": ["A", "B"]}, "answer": "green"}],
        [{"question": "q", "choices": ["red", "green"], "answer": 2}],
    ],
)
def test_multiple_choice_in_its_usual_layouts(read, content):
    scenario = read(content)
    assert scenario.task.kind == "choice"
    assert [(i.input, i.options, i.answers) for i in scenario.items] == [("q", ("red", "green"), ("green",))]


def test_other_rows_settle_whether_an_answer_is_a_letter_or_a_text(read):
    blood = {"input": "Blood type?", "choices": ["B", "A", "O"], "answer": "A"}
    assert read([blood, {"input": "q", "choices": ["x", "y"], "answer": "y"}]).items[0].answers == ("A",)
    assert read([blood, {"input": "q", "choices": ["x", "y"], "answer": "B"}]).items[0].answers == ("B",)
    with pytest.raises(InputError, match="--answer-as letter or --answer-as text"):
        read([blood])
    assert read([blood], answer_form="text").items[0].answers == ("A",)


def test_positions_are_never_guessed(read):
    rows = [{"input": f"q{n}", "choices": ["x", "y", "z"], "answer": n} for n in (1, 2, 0)]
    assert [item.answers[0] for item in read(rows).items] == ["y", "z", "x"]
    with pytest.raises(InputError, match="from-0 or --answer-as from-1"):
        read(rows[:2])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("query,gold\na,b\n", r"no column named input.*'query', 'gold'.*--input"),
        ("input,answer\n", "no rows of data"),
        ("input,answer\nq,a\n,b\n", "row 3: 'input' is blank"),
        ("id,input\n1,a\n2,b\n1,c\n", "row 4: the id '1' is already that of row 2"),
        ("input,A,B,answer\nq,x,y,A\nr,x,y,E\n", "row 3: the answer 'E' is not one of its 2 options"),
        ("input,A,B,C,answer\nq,x,,z,A\n", "row 2: option 2 is blank"),
        ("input,answer,split\nq,a,train\n", "Every row"),
        ("id,input,perturbation\n1,a,\n2,b,typo\n", "row 3: this 'typo' copy has no original"),
        ([{"input": [{"role": "user"}]}], "line 1: 'input' holds a list"),
    ],
)
def test_errors_name_the_row_and_the_fix(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_blank_answers_are_announced(read, caplog):
    assert [item.answers for item in read("input,answer\na,1\nb,\n").items] == [("1",), ()]
    assert "blank in 1 of 2 rows, first in row 3" in caplog.text


def test_the_order_of_rows_changes_neither_ids_nor_the_digest(read):
    rows = with_answers(["a", "b", "c"])
    forward, backward = read(rows), read(rows[::-1])
    assert forward.items == backward.items[::-1]
    assert forward.digest() == backward.digest() != read(with_answers(["a", "b", "d"])).digest()


def test_rows_that_share_a_passage_or_repeat_are_clustered(read):
    shared = read([{"input": f"q{n}", "context": f"passage {n // 2}"} for n in range(10)])
    assert len({item.cluster for item in shared.items}) == 5
    one_manual = read([{"input": f"q{n}", "context": "the manual"} for n in range(10)])
    assert {item.cluster for item in one_manual.items} == {None}
    first, again, other = read("input\nsame\nsame\nother\n").items
    assert first.id != again.id
    assert first.cluster == again.cluster != other.cluster


def test_own_copies_take_what_they_leave_blank(read):
    scenario = read(
        "id,input,answer,group,perturbation\n1,Is it hot?,yes,g,\n1,Hot?,,,terse\n1,Is it cold?,no,,Contrast\n"
    )
    assert [(c.perturbation, c.answers, c.group) for c in scenario.copies] == [
        ("terse", ("yes",), "g"),
        ("contrast", ("no",), "g"),
    ]


def test_a_real_mmlu_subject_is_read_with_its_training_file():
    data = shared_path("data/scenarios/mmlu/data")
    scenario = read_scenario(
        data / "test/computer_security_test.csv", train=data / "dev/computer_security_dev.csv"
    )
    assert (len(scenario.items), len(scenario.train)) == (100, 5)
    assert scenario.items[0].answers == ("Whitebox",)
