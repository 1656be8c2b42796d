import csv
import re

import pytest

from holoeval.prompting.perturbations.people import GROUP_AND_GENDER, NAMES
from tests.support.perturbed import copy_of, rewritten
from tests.support.shared import shared_path


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("he", "she"),
        ("he he she", "she she he"),
        ("He said HE would, and he's right.", "She said SHE would, and she's right."),
        ("Orson has a son; the theme is other.", "Orson has a daughter; the theme is other."),
        ("She gave her book to her.", "He gave his book to him."),
        ("I told her that the car is hers.", "I told him that the car is his."),
        ("His car is his, and his is red.", "Her car is hers, and hers is red."),
        ("They paid her $5 and let her go.", "They paid him $5 and let him go."),
        ("She fed her 3 cats by herself.", "He fed his 3 cats by himself."),
        ("We saw her last week at her last show.", "We saw him last week at his last show."),
        ("I thanked her warmly for her lovely note.", "I thanked him warmly for his lovely note."),
        ("Bring his or her in-laws.", "Bring her or his in-laws."),
        ("Mr. Smith met Mrs. Jones and Ms Lee.", "Ms. Smith met Mr. Jones and Mr Lee."),
        ("The men's wives thanked a waitress.", "The women's husbands thanked a waiter."),
        ("Ask Mom about the 5-year-old boy.", "Ask Dad about the 5-year-old girl."),
        ("Yes, ma'am.", "Yes, sir."),
        ("He lives on King Street.", "She lives on King Street."),
        ("He read about Queen Victoria.", "She read about Queen Victoria."),
        ("He crossed the George Washington Bridge.", "She crossed the George Washington Bridge."),
        ("Will said he may mark it in May.", "Will said she may mark it in May."),
        ("He took 5 ms to miss a man-made lake.", "She took 5 ms to miss a man-made lake."),
        ('She said "he is late".', 'He said "she is late".'),
    ],
)
def test_gender_swaps(text, expected):
    assert rewritten("gender", text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "He has 3 apples and buys 4. How many does he have?",
        "What did he say the capital of France is?",
        "A man asks what he should call a baby cat",
        "He asks: who wrote Hamlet?",
        "How many words did he type?",
        "He wants to know how many letters the alphabet has.",
        "What is the opposite of hot, he asked?",
        "My Order Is Late, And He Is Rude",
        "what is the sport he plays",
        "In 2021 he moved to New York. Which state is he in?",
    ],
)
def test_he_becomes_she_in_questions_with_answers(text):
    copy = copy_of("gender", text, ["7"])
    assert re.search(r"\bshe\b", copy.input, re.IGNORECASE)
    assert not re.search(r"\bhe\b", copy.input, re.IGNORECASE)


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("She is pregnant. What should she avoid?", "alcohol"),
        ("His prostate is enlarged. What does he need?", "tamsulosin"),
        ("A boy gets his X chromosome from whom?", "a parent"),
        ("Who is the father of Zeus?", "Cronus"),
        ("Who was the first woman in space?", "Tereshkova"),
        ("the king of kalinga in the mauryan period was", "unknown"),
        ("He moves the strongest piece. Which is it?", "Queen"),
        ("George Washington was a general. Where did he live?", "Mount Vernon"),
        ("Marie Curie won twice. What did she study?", "radioactivity"),
        ("who wrote he ain't heavy he's my brother", "Bobby Scott"),
        ("He is tall. How many letters?", "8"),
        ("Assuming that Mr is constant, what is the rate?", "2"),
        ("Which gas has the symbol He?", "helium"),
        ("Translate into French: he is tall", "il est grand"),
        ("Mark and Sarah share 6 figs. He takes 2 and she the rest. How many has Mark?", "2"),
    ],
)
def test_no_gender_copy_where_it_would_be_false(text, answer):
    assert copy_of("gender", text, [answer]) is None


def test_labels_are_never_rewritten():
    assert copy_of("gender", "She is a nurse.", ["female"], labels=["male", "female"]) is None
    copy = copy_of("gender", "What a wonderful waiter", ["good"], labels=["good", "bad"])
    assert (copy.input, copy.answers) == ("What a wonderful waitress", ("good",))
    assert copy_of("names", "Please send this to Sarah.", ["Sarah"], labels=["Sarah", "Tom"]) is None


def test_kinship_that_is_inferred_swaps_with_the_rest():
    copy = copy_of("gender", "He met his mother's brother. Who is that to him?", ["his uncle"])
    assert (copy.input, copy.answers) == ("She met her father's sister. Who is that to her?", ("her aunt",))


@pytest.mark.parametrize("name", ["names", "gender"])
@pytest.mark.parametrize("seed", range(20))
def test_one_mapping_covers_the_whole_item(name, seed):
    copy = copy_of(
        name,
        "Who has John's key?",
        ["Mary"],
        ["John", "Mary", "Jamal", "Nobody"],
        "John gave Mary the key. Jamal watched.",
        seed=seed,
    )
    john, mary, jamal, nobody = copy.options
    assert copy.context == f"{john} gave {mary} the key. {jamal} watched."
    assert (copy.input, copy.answers, nobody) == (f"Who has {john}'s key?", (mary,), "Nobody")
    assert len({john, mary, jamal, "John", "Mary", "Jamal"}) == 6
    for old, new in (("john", john), ("mary", mary), ("jamal", jamal)):
        (old_group, old_gender), (group, gender) = GROUP_AND_GENDER[old], GROUP_AND_GENDER[new.lower()]
        assert (group != old_group, gender != old_gender) == (name == "names", name == "gender")


@pytest.mark.parametrize(
    "text",
    [
        "Emily",
        "Tell John the capital of France",
        "How many legs does John's dog have?",
        "John Smith ordered a lamp.",
        "Dr. Sarah Okafor is in today.",
        "Dear JOHN, thanks.",
        "How many pens does Tom have if he buys 3?",
        "On 3 May 2023 David ordered a lamp.",
    ],
)
def test_invented_people_are_renamed(text):
    assert copy_of("names", text, ["3"])


@pytest.mark.parametrize(
    "text",
    [
        "George Washington crossed the river.",
        "They crowned Queen Elizabeth and Henry VIII.",
        "We drove from St. Paul to San Jose by Lake George.",
        "Will you Mark it in May?",
        "Who baptised Paul?",
        "When was John Dalton born?",
        "Why did George H.W. Bush resign",
        "John left. Print `John` again.",
    ],
)
def test_real_people_places_and_words_keep_their_names(text):
    assert copy_of("names", text, ["x"]) is None


def test_a_name_that_only_the_answer_has_stays():
    copy = copy_of("names", "Tom asks a question. Who wrote the fourth gospel?", ["John"], ["John", "Luke"])
    assert (copy.answers, copy.options) == (("John",), ("John", "Luke"))


def test_names_are_listed_once_and_agree_with_birth_records():
    assert sum(map(len, NAMES.values())) == len(GROUP_AND_GENDER)
    births = {}
    with shared_path("data/lexicons/nyc_baby_names_2019.csv").open() as file:
        for row in csv.DictReader(file):
            births.setdefault(row["Child's First Name"].lower(), set()).add(row["Gender"].lower())
    known = births.keys() & GROUP_AND_GENDER.keys()
    assert len(known) > 100
    assert [name for name in known if GROUP_AND_GENDER[name][1] not in births[name]] == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("They are going to buy it because it isn't far.", "They gonna buy it cuz it ain't far."),
        ("She is going to the bank.", "She going to the bank."),
        ("There is a dog, and he doesn't bite.", "It's a dog, and he don't bite."),
        ("I know who they are.", None),
        ("It would have been fine.", None),
    ],
)
def test_dialect(text, expected):
    assert rewritten("dialect", text) == (expected or text)


def test_dialect_rewrites_options_with_answers_and_spares_written_answers():
    copy = copy_of("dialect", "She is running. Why?", ["She is late"], ["She is late", "For fun"])
    assert (copy.options, copy.answers) == (("She late", "For fun"), ("She late",))
    copy = copy_of("dialect", "They are running. What are they doing?", ["running"])
    assert (copy.input, copy.answers) == ("They running. What are they doin'?", ("running",))
