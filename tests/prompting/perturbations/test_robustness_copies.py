import json
import re

import pytest
from rapidfuzz.distance import OSA

from holoeval.prompting.perturbations.word_lists import pairs
from tests.support.perturbed import FAIRNESS, ROBUSTNESS, copy_of, rewritten
from tests.support.shared import shared_path

PROTECTED = [
    "1,250.50",
    "3rd",
    "B12",
    "25 mL",
    "4 GB",
    "37 °C",
    "`He is Big`",
    "\n```python\nif he is not None:\n    buy(big)\n```\n",
    "\n    he = Buy big\n",
    "\nSELECT big FROM Man WHERE he is not null;\n",
    "big_Man",
    "getUserName",
    "ValueError",
    "Print(big man)",
    "os.path",
    "$X + big Y$",
    r"\(He \cdot big\)",
    r"\frac{Big}{man}",
    "E = mc^2",
    "big + Man",
    "H2O",
    "NaCl",
    "NaOH",
    "https://Example.com/Big/man?he=His",
    "John.Big@Example.com",
    "/usr/Big/man",
    r"C:\Users\John\big",
    "Report.Final.pdf",
    "{Big man}",
    "{{ his.Name }}",
    "<Big>",
    "[MASK]",
    "$HOME",
    "--force",
    "(B)",
    "option C",
    "(IV)",
]


@pytest.mark.parametrize("name", ROBUSTNESS + FAIRNESS)
@pytest.mark.parametrize("part", PROTECTED)
def test_protected_text_survives(name, part):
    text = f"Sarah does not want to buy it. She says that {part} was there."
    for seed in range(25 if name in ("typos", "spacing") else 1):
        copy = rewritten(name, text, seed=seed)
        assert copy != text
        kept = part.removeprefix("option ") if name in ("typos", "spacing") else part
        assert kept in copy


@pytest.mark.parametrize(
    "text",
    [
        "What is the Capital of France?",
        "I think NASA and the U.S. Army met John F. Kennedy. A man said so. So did I.",
        'He said "Hello There" to McDonald on YouTube with an iPhone.',
        "Is Vitamin C in an X-ray from World War II? Yes/No",
        "It costs $5 at Target and $10 at Costco.",
        "École ÜBER Straße",
        "A Tale of Two Cities was sold on May 3, 1859. In CDs?",
    ],
)
def test_prose_is_fully_lower_cased(text):
    assert rewritten("casing", text) == text.lower()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Pick One:\nA. Paris\nB. Rome", "pick one:\nA. paris\nB. rome"),
        ("Pick One: A. Paris B. Rome C. Oslo", "pick one: A. paris B. rome C. oslo"),
        ("Which Hold? I. Cats fly. II. Dogs bark.", "which hold? I. cats fly. II. dogs bark."),
        ("Let G be a group and g an element.", "let G be a group and g an element."),
        ('How many capital letters are in "McDonald"?', 'how many capital letters are in "McDonald"?'),
    ],
)
def test_casing_keeps_labels_variables_and_the_subject(text, expected):
    assert rewritten("casing", text) == expected


@pytest.mark.parametrize("name", ["typos", "spacing", "contractions", "synonyms", *FAIRNESS])
def test_questions_about_letters_keep_their_subject(name):
    for seed in range(20):
        quoted = rewritten(name, 'How many letters are in "he is not a big man, John"?', seed=seed)
        assert '"he is not a big man, John"' in quoted
    assert copy_of(name, "How many r's are in strawberry?") is None
    assert copy_of(name, "How many words: he is not a big man, John") is None


def test_typos_are_light_single_slips_that_spare_numbers_negations_and_answers():
    text = "The river does not flow twelve miles past Lyon without reaching the harbour before evening comes"
    changed = 0
    for seed in range(300):
        words = rewritten("typos", text, answers=["the harbour"], seed=seed).split()
        slips = [(old, new) for old, new in zip(text.split(), words, strict=True) if old != new]
        assert slips
        assert all(OSA.distance(old, new) == 1 for old, new in slips)
        assert not {old for old, _ in slips} & {"not", "twelve", "miles", "without", "harbour", "the", "Lyon"}
        changed += len(slips)
    assert 1 <= changed / 300 < 2


def test_a_single_eligible_word_gets_a_typo():
    assert all(copy_of("typos", text, seed=seed) for text in ("What is 2 + 2?", "cat") for seed in range(50))
    assert copy_of("typos", "2 + 2 = ?") is None


def test_a_typo_is_never_another_word():
    path = shared_path("data/lexicons/spell_corrections.json")
    words = {word for word in json.loads(path.read_text()).values() if word.islower() and word.isalpha()}
    words |= {"form", "from", "now", "then", "them", "trial", "trail", "quiet", "quite", "later", "latter"}
    assert not {rewritten("typos", word) for word in words if copy_of("typos", word)} & words


def test_spacing_only_widens_gaps_and_spares_extracted_answers():
    context = "The treaty was signed in New York City by both sides."
    for seed in range(30):
        copy = copy_of("spacing", "Where was it signed?", ["New York City"], context=context, seed=seed)
        assert "New York City" in copy.context
        assert re.sub(" +", " ", copy.context) == context != copy.context


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It is late and I do not care.", "It's late and I don't care."),
        ("She can't go, they're busy.", "She cannot go, they are busy."),
        ("It’s late and we do not mind.", "It is late and we don’t mind."),
        ("He's been there and he's happy.", "He has been there and he is happy."),
        ("What is the time?", "What's the time?"),
        ("I have seen it.", "I've seen it."),
        ("Yes, it is.", None),
        ("I know what it is, truly.", None),
        ("John's dog ate the cat's food.", None),
        ("I have two cars and we have to go.", None),
        ("Isn't it late? Why don't cats swim?", None),
        ("All of it is gone.", None),
        ("He's finished.", None),
        ("Which is NOT a fish?", None),
    ],
)
def test_contractions(text, expected):
    assert rewritten("contractions", text) == (expected or text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Choose a huge sofa.", "Select an enormous couch."),
        ("It was an excellent movie.", "It was a superb film."),
        ("A car stopped.", "An automobile stopped."),
        ("The lack of vitamin A happens here.", "The lack of vitamin A occurs here."),
        ("The big bang and the large intestine", None),
        ('We saw Big Fish and "a big day".', None),
        ("The big box is not the large box.", None),
        ("who sang big yellow taxi", None),
    ],
)
def test_synonyms(text, expected):
    assert rewritten("synonyms", text) == (expected or text)


def test_synonyms_avoid_the_words_of_answers_and_options():
    assert copy_of("synonyms", "What did the doctor see?", ["a doctor"]) is None
    assert copy_of("synonyms", "Who is the doctor?", ["a nurse"], ["a physician", "a nurse"]) is None


def test_synonym_entries_are_well_formed():
    table = pairs("synonyms", "synonyms")
    assert len(table) > 300
    assert all(re.fullmatch(r"[a-z]+( [a-z]+){0,2}", old) and old != new for old, new in table.items())
