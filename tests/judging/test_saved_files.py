"""Judging's files after a trip through a spreadsheet."""

import pytest

from holoeval import InputError
from holoeval.judging.files import read_annotations
from holoeval.judging.human import read_human_labels
from holoeval.judging.verdicts import prompt_key


def test_a_decimal_comma_is_read_unless_it_could_group_thousands(tmp_path):
    path = tmp_path / "labels.csv"
    path.write_text("instruction;preference\na;1,5\nb;2\n")
    assert [label.win for label in read_human_labels(path)] == [0.5, 1.0]
    path.write_text("instruction;preference\na;1,500\n")
    with pytest.raises(InputError, match="row 2"):
        read_human_labels(path)


def test_padded_names_and_capital_booleans_change_nothing(tmp_path):
    path = tmp_path / "verdicts.csv"
    header = "instruction,output_1,output_2,generator_2,Preference,Weighted,protocol"
    path.write_text(f"{header}\na,x,y,m,1.25,TRUE,p\nb,x,y,m ,2,True,p \n")
    (found,) = read_annotations(path)
    assert [verdict.weighted for verdict in found.verdicts] == [True, True]


def test_prompts_that_look_the_same_are_joined():
    assert prompt_key("Un\u00a0cafe\u0301 ") == prompt_key("Un café")
