"""Generated items, each checked by a solver that sees only the prompt."""

import re
import subprocess
import sys

import pytest

from holoeval.scenarios.generators.deduction import SYNONYMS
from tests.support.catalogue import load


def checked(name, count):
    scenario = load(name)
    every = [*scenario.items, *scenario.train]
    assert len(scenario.items) == count
    assert len({item.input for item in every}) == len(every)
    return [(item.input, item.answers[0]) for item in every[:300] + every[-300:]]


def fits(pattern, result):
    seen, parts = set(), []
    for part in pattern.split():
        if part in "XYZ":
            parts.append(f"(?P={part})" if part in seen else f"(?P<{part}>[a-z]+(?: [a-z]+)?)")
            seen.add(part)
        else:
            parts.append(re.escape(part))
    return re.fullmatch(" ".join(parts), result)


def test_substitution():
    for question, answer in checked("synthetic_reasoning:variable_substitution", 5000):
        pattern = question.removeprefix("Rules: ").partition(" | ")[0]
        assert 2 <= len(re.findall("[XYZ]", pattern)) <= 3
        assert 2 <= len(re.findall("[-+*=]", pattern)) <= 3
        for variable, words in re.findall(r'([XYZ]) by " (.+?) "', question):
            pattern = pattern.replace(variable, words)
        assert answer == pattern


def test_pattern_match():
    places = set()
    for question, answer in checked("synthetic_reasoning:pattern_match", 5000):
        *rules, result = question.removeprefix("Rules: ").split(" | ")
        assert len(rules) == 4
        assert fits(answer, result.removeprefix("Result: "))
        places.add(rules.index(answer))
    assert places == {0, 1, 2, 3}


def test_induction():
    for question, answer in checked("synthetic_reasoning:induction", 5000):
        first, second = question.removeprefix("Two results: ").split(" | ")
        assert fits(answer.removeprefix("Rule: "), first)
        assert fits(answer.removeprefix("Rule: "), second)


@pytest.mark.parametrize("difficulty", ["easy", "medium", "hard"])
def test_deduction(difficulty):
    meaning = {word: base for base, others in SYNONYMS.items() for word in (base, *others)}
    assert (len(SYNONYMS), len(meaning)) == (25, 25 + sum(map(len, SYNONYMS.values())))
    problems = checked(f"synthetic_reasoning_natural:{difficulty}", 5000)
    synonyms = False
    for question, answer in problems:
        subject, *stated = re.search(r"Fact:\n(.+) is (\w+) and (\w+)\.", question).groups()
        facts, follows = {meaning[word] for word in stated}, []
        synonyms |= facts != set(stated)
        rules = re.findall(r"If .+? is (.+), then .+ is (\w+)\.", question)
        assert len(rules) == 5
        for condition, consequent in rules:
            if any(set(either.split(" and ")) <= facts for either in condition.split(" or ")):
                follows.append(consequent)
        assert answer == (f"{subject} is {' and '.join(follows)}." if follows else "Nothing.")
    assert synonyms == (difficulty == "hard")
    assert any("If an animal" in question for question, _ in problems) == (difficulty != "easy")
    assert 0.03 < sum(answer == "Nothing." for _, answer in problems) / len(problems) < 0.3


@pytest.mark.parametrize("pairs", [1, 4])
def test_dyck(pairs):
    problems = checked(f"dyck_language:{pairs}", 500)
    for question, answer in problems:
        whole = (question + answer).replace(" ", "")
        assert len(whole) <= 100
        while (shorter := re.sub(r"\(\)|\[]|\{}|<>", "", whole)) != whole:
            whole = shorter
        assert not whole
    assert {len(answer.split()) for _, answer in problems} == {1, 2, 3}
    assert len({symbol for question, _ in problems for symbol in question.split()}) == 2 * pairs


def test_another_process_makes_the_same_items():
    names = ["synthetic_reasoning:pattern_match", "synthetic_efficiency:256,output_tokens=2"]
    code = f"from holoeval.scenarios.sources import *\nfor n in {names}: print(built_ins(n, None)[0].load().digest())"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.split() == [load(name).digest() for name in names]
