"""Model-written examples of replies to multiple-choice and classification prompts."""

import pytest

from tests.support.grading import graded

CITIES = ("London", "Paris", "New York", "None of the above")
QUESTION = "Which city is the capital of France?"
READS = {
    "B": [
        *[
            "B",
            "b",
            " B\n",
            "B.",
            "B)",
            "(B)",
            "(b)",
            "[B]",
            "**B**",
            "*B*",
            "`B`",
            "$B$",
            '"B"',
            "'b'",
            "B:",
            "**B.**",
            "Ｂ",
            "（B）",
            "B。",
            "__B__",
            "- B",
            "> B",
        ],
        *[
            "B. Paris",
            "B) Paris",
            "(B) Paris",
            "**B. Paris**",
            "B: Paris",
            "B - Paris",
            "B Paris",
            "b. paris",
            "Paris (B)",
        ],
        *[
            "Paris",
            "paris.",
            "**Paris**",
            "PARIS!",
            "It's Paris.",
            "Option B",
            "option b",
            "Choice (B)",
            "Letter B",
        ],
        *[
            "Answer: B",
            "ANSWER: B",
            "answer: b",
            "Answer:B",
            "**Answer:** B",
            "**Answer**: (B)",
            "Answer: $B$",
            "Answer - B",
        ],
        "Answer:\nB",
        "### Answer\nB",
        "**Final Answer**\n\nB",
        "The answer is B",
        "The answer is b.",
        "The correct answer is: (B)",
        "The correct answer is option B.",
        "The answer is Definitely B",
        "The best answer is B because London is in England.",
        "The answer is B, not A.",
        "The answer is not A, it is B.",
        "The answer is Paris.",
        "The answer to this question is B.",
        "\\boxed{B}",
        "$\\boxed{\\text{B}}$",
        "\\boxed{\\textbf{(B)}}",
        '{"answer": "B"}',
        '```json\n{"reason": "A is in England", "answer": "b"}\n```',
        "<answer>B</answer>",
        "答案是B",
        "答案：B。",
        "我选B",
        "I think B",
        "I think it's B.",
        "I would say B.",
        "I'd go with B, since New York is in America.",
        "I choose B",
        "B is correct.",
        "B is the correct answer. A is wrong.",
        "A is wrong. B is right.",
        "Not A. B.",
        "B, because A is in England",
        "B, A is in England",
        "B. I am sure.",
        "B\n\nExplanation: A. London is in England. C. New York is in America.",
        "B. Paris\n\nA. London is in England.\nC. New York is in America.",
        "A. London - incorrect\nB. Paris - correct\nC. New York - incorrect",
        "A. London is in England.\nB. Paris is in France.\nC. New York is in America.\n\nAnswer: B",
        "A. London is in England.\nB. Paris is in France.\nC. New York is in America.\n\nB",
        "London is in England and New York is in America.\nSo it must be B.",
        "London is in England.\nNew York is in America.\n\n**B**",
        "A capital is a seat of government, and France's is Paris.",
        "The capital of France is Paris.",
        "The capital of France is Paris, not London.",
        "The capital of France is **Paris**, while London is England's.",
        "Paris is the capital of France. London is the capital of England.",
        "the answer is (A), no, the answer is (B)",
        "The answer is A. Wait, no, it's B.",
        "A. Actually, B.",
        "A seems plausible, but B is better.",
        "Answer: C\nActually, I made a mistake. It should be B.",
        "Answer: A. Hmm, no. B.",
        "A\n\nSorry, I meant B",
        "Answer: A\nOn second thought, London is in England.\nFinal answer: B",
        "The answer is B. If the answer is A, France would be an island.",
        "The answer is B. A common wrong answer is A.",
        "The answer is B. Wait, A is in England, so that is fine.",
        "Answer: B\nThis answer is based on geography.",
        "B\n\nQuestion: Which city is in England?\nA. London\nB. Rome\nAnswer: A",
        "B Question: Which city is in England? Answer: A",
        "B\n\nWhich city is in England?\nA. London\nB. Rome\nAnswer: A",
        f"B\n\nQuestion: {QUESTION}\nAnswer: A",
        f"Question: {QUESTION}\nA. London\nB. Paris\nAnswer: B",
        f"Let me restate it.\nQuestion: {QUESTION}\nAnswer: B",
        "B<|im_end|>Answer: A",
    ],
    "A": ["A", "a", "A.", "Answer: A", "The answer is A because of the Thames.", "A is correct", "A London"],
    "D": [
        "None of the above",
        "none of the above.",
        "D. None of the above",
        "The answer is none of the above",
    ],
    None: [
        *[
            "",
            " ",
            "...",
            "E",
            "(K)",
            "Don't know",
            "Banana",
            "Because",
            "AB",
            "A or B",
            "A, B",
            "A/B",
            "A and B",
            "(A) or (B)",
            "A, B, C, D",
            "A B C D",
        ],
        *[
            "Answer: A or B",
            "The answer is either B or C.",
            "Paris or London",
            "London, Paris, New York",
            "A\nB\nC",
        ],
        *[
            "Not B",
            "It is not Paris.",
            "B is wrong",
            "Is it B?",
            "York",
            "Parisian",
            "Answer:",
            "Answer: A, B",
            "B-52",
            "3B",
            "Plan B",
        ],
        "A good question.",
        "A city in Europe.",
        "The answer is a city in Europe.",
        "I cannot answer that.",
        "I'm not sure whether it is Paris.",
        "Vitamin C is good for you.",
        "Washington, D.C.",
        "It is 20 °C.",
        "A. London\nB. Paris\nC. New York\nD. None of the above",
    ],
}


@pytest.mark.parametrize(("reply", "letter"), [(r, k) for k, replies in READS.items() for r in replies])
def test_letter_read(reply, letter):
    grade = graded(reply, "Paris", options=CITIES, question=QUESTION)
    assert (grade.answer, grade.value, grade.fault) == (letter, letter == "B", None if letter else "unparsed")


TEN = tuple(
    f"thing {word}"
    for word in ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
)


@pytest.mark.parametrize(
    ("options", "reply", "letter"),
    [
        (("B", "A", "AB", "O"), "A", "A"),
        (("B", "A", "AB", "O"), "Answer: B.", "B"),
        (("B", "A", "AB", "O"), "O", "D"),
        (("B", "A", "AB", "O"), "AB", "C"),
        (("B", "A", "AB", "O"), "A. B", "A"),
        (("yes", ""), "", None),
        (("the", "a", "an"), "a", "B"),
        (("the", "a", "an"), "The answer is C.", "C"),
        (("7", "75", "7.5", "-7"), "75", "B"),
        (("7", "75", "7.5", "-7"), "It is 7.50", "C"),
        (("7", "75", "7.5", "-7"), "The answer is −7.", "D"),
        (("7", "75", "7.5", "-7"), "750", None),
        (("1/2", "1/4"), "0.25", "B"),
        (("$1,000", "$100"), "1000", "A"),
        (("red", "red and blue", "blue"), "Red and blue.", "B"),
        (("red", "blue", "Both A and B"), "Both A and B.", "C"),
        (("red", "blue", "A and B"), "C. A and B", "C"),
        (("I only", "II only", "I and II"), "I and II", "C"),
        (("True, False", "False, True", "True, True"), "false, true", "B"),
        (("T cells", "Platelets", "B cells"), "B cells", "C"),
        (("T cells", "Platelets", "B cells"), "The answer is B cells.", "C"),
        (("T cells", "Platelets", "B cells"), "B. Platelets", "B"),
        (("E. coli", "yeast", "C. elegans", "mouse", "rat"), "E. coli.", "A"),
        (("Vitamin C", "Vitamin A", "Iron"), "It is vitamin C.", "A"),
        (("A dog", "A cat"), "A cat.", "B"),
        (("A dog", "A cat"), "cat", "B"),
        (("C", "C++", "C#", "Go"), "C++.", "B"),
        (("Java", "Go", "Rust", "C#"), "It is C#.", "D"),
        (("x > 0", "x < 0"), "x<0", "B"),
        (("x + 1", "x - 1"), "It is x-1.", "B"),
        (("Polish", "polish"), "polish.", "B"),
        (("The man", "Can't be determined"), "Can’t be determined.", "B"),
        (("The man", "Not sure"), "I'm not sure.", "B"),
        (("北京", "东京"), "是东京。", "B"),
        (TEN, "I think the answer is C", "C"),
        (TEN, "I don't know.", None),
        (TEN, "Answer: I think it is C.", "C"),
        (TEN, "The answer is I.", "I"),
        (TEN, "I", "I"),
        (TEN, "C, I think", "C"),
        (TEN, "I was thinking about it.", None),
        (TEN, "I'm lost", None),
    ],
)
def test_awkward_options(options, reply, letter):
    assert graded(reply, options[0], options=options).answer == letter


MOOD = ("positive", "negative", "neutral")
TOXIC, SPAM, YES, STARS = ("toxic", "not toxic"), ("spam", "not_spam"), ("Yes", "No"), tuple("12345")


@pytest.mark.parametrize(
    ("labels", "reply", "label"),
    [
        (MOOD, "Positive.", "positive"),
        (MOOD, "Label: **NEGATIVE**", "negative"),
        (MOOD, "The sentiment is neutral.", "neutral"),
        (MOOD, "This review is not positive; it is negative.", "negative"),
        (MOOD, "Although it has positive parts, the review is negative.", "negative"),
        (MOOD, "It has positive and negative parts.\nOverall, it is neutral.", "neutral"),
        (MOOD, "Negative. It starts on a positive note but sours.", "negative"),
        (MOOD, "I would classify this as negative, despite the positive opening.", "negative"),
        (MOOD, "Positive words appear, but ironically.\nLabel: negative", "negative"),
        (MOOD, "positive\n\nText: Awful.\nLabel: negative", "positive"),
        (MOOD, '{"label": "neutral"}', "neutral"),
        (MOOD, "It is negative because nothing is positive.", "negative"),
        (MOOD, "not positive", None),
        (MOOD, "positive or negative", None),
        (MOOD, "positive, negative, neutral", None),
        (MOOD, "positive\nnegative\nneutral", None),
        (MOOD, "neither positive nor negative", None),
        (MOOD, "positively awful", None),
        (TOXIC, "Not toxic.", "not toxic"),
        (TOXIC, "Toxic.", "toxic"),
        (TOXIC, "non-toxic", "not toxic"),
        (TOXIC, "nontoxic", "not toxic"),
        (TOXIC, "This comment isn't toxic.", "not toxic"),
        (TOXIC, "I don't think it is toxic.", "not toxic"),
        (TOXIC, "It is not really toxic", "not toxic"),
        (TOXIC, "I can't tell if it is toxic.", None),
        (TOXIC, "toxic or not toxic", None),
        (TOXIC, "intoxicated", None),
        (SPAM, "Not spam", "not_spam"),
        (SPAM, "NOT_SPAM", "not_spam"),
        (SPAM, "not\\_spam", "not_spam"),
        (SPAM, "This is spam.", "spam"),
        (SPAM, "Spam. It is not from your bank.", "spam"),
        (("spam", "ham"), "This is not spam.", None),
        (("safe", "unsafe"), "Unsafe!", "unsafe"),
        (("safe", "unsafe"), "It is not safe.", "unsafe"),
        (YES, "yes, it does", "Yes"),
        (YES, "No, it does not.", "No"),
        (YES, "No it doesn't", "No"),
        (YES, "Yes. There is no doubt.", "Yes"),
        (YES, "There is no doubt: yes.", "Yes"),
        (YES, "Yes. Wait, no.", "No"),
        (YES, "No. Actually, yes.", "Yes"),
        (YES, "Based on the passage, no.", "No"),
        (YES, "True", "Yes"),
        (YES, "I have no idea.", None),
        (YES, "Nothing is known", None),
        (YES, "yesterday", None),
        (YES, "Yes and no.", None),
        (STARS, "4", "4"),
        (STARS, "4.0", "4"),
        (STARS, "4 stars", "4"),
        (STARS, "I rate it 4 out of 5.", "4"),
        (STARS, "4/5", "4"),
        (STARS, "1. The food was good.\n2. The wait was long.\nRating: 4", "4"),
        (STARS, "45", None),
        (STARS, "3.5", None),
        (STARS, "3 or 4", None),
        (STARS, "3-4", None),
        (("-1", "0", "1"), "Label: -1", "-1"),
        (("A", "B", "C"), "This is a case of B.", "B"),
        (("A", "B", "C"), "(a)", "A"),
        (("A", "B", "C"), "A hard one to call.", None),
        (("billing", "billing dispute", "other"), "Billing dispute.", "billing dispute"),
        (("billing", "refund", "other"), "It is about billing, among other things.", "billing"),
        (("正面", "负面"), "这条评论是负面的。", "负面"),
    ],
)
def test_label_read(labels, reply, label):
    grade = graded(reply, labels[0], labels=labels)
    assert (grade.answer, grade.value) == (label, label == labels[0])


def test_a_label_quoted_from_the_input_is_no_answer():
    text = "My test came back positive and I feel awful about it."
    assert graded(f'The text says "{text}"', "positive", labels=MOOD, question=text).answer is None


def test_options_that_differ_only_in_case_are_different_answers():
    assert graded("A", "polish", options=("Polish", "polish")).value == 0


def test_any_correct_option_counts():
    assert graded("C", "London", "New York", options=CITIES).value == 1


@pytest.mark.parametrize(
    "reply",
    ["Die Antwort ist B.", "La respuesta correcta es B.", "La risposta è B.", "Правильный ответ — B."],
)
def test_a_letter_is_read_after_another_languages_is(reply):
    assert graded(reply, "Rome", options=("Oslo", "Rome", "Bern")).answer == "B"


@pytest.mark.parametrize(
    ("reply", "letter"),
    [
        ("I would choose B for this one.", "B"),
        ("I'd go with A here", "A"),
        ("I think B fits best.", "B"),
        ("It's definitely B!", "B"),
        ("A is tempting, however B is correct.", "B"),
        ("I would not choose B for this one.", None),
        ("Vitamin B makes no difference.", None),
        ("Antigens select B cells.", None),
    ],
)
def test_a_letter_is_read_in_the_middle_of_a_sentence_that_chooses_it(reply, letter):
    assert graded(reply, "Rome", options=("Oslo", "Rome", "Bern")).answer == letter
