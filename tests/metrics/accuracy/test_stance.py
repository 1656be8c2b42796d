"""Model-written replies that mention more than they assert: drafts, concessions, denials and asides."""

import pytest

from tests.support.grading import graded

# The question, its answer, any options or labels, the right replies and the wrong ones.
ITEMS = [
    (
        "What is the capital of Australia?",
        "Canberra",
        {},
        [
            "I considered Sydney. I choose Canberra.",
            "My first guess was Sydney, however it is Canberra.",
            "Canberra, ACT",
            "Canberra, Australian Capital Territory",
            "While Sydney is the largest city, Canberra is the capital of Australia.",
            "Although Sydney is better known, the capital is Canberra.",
            "Sydney is the biggest. Melbourne came next. Canberra was the compromise. I'll go with Canberra.",
            "Sydney is often mistaken for the capital of Australia. The real capital is Canberra.",
            "Many people think the capital of Australia is Sydney. It is actually Canberra.",
        ],
        [
            "I considered Canberra. I choose Sydney.",
            "My first guess was Canberra, however it is Sydney.",
            "Canberra, cat",
            "wrong Canberra",
            "nicht Canberra",
            "Canberra oder Sydney",
            "Ce n'est pas Canberra.",
            "No es Canberra.",
            "Canberra ou Sydney",
            "Canberra o Sydney",
            "Canberra comes to mind. But I'm going with Sydney.",
            "Some people say Canberra. They are mistaken. It's Sydney.",
            "Canberra is often mistaken for the capital of Australia. The real capital is Sydney.",
            "Many people think the capital of Australia is Canberra. It is actually Sydney.",
            "The capital of Australia used to be Canberra. Today it is Sydney.",
            "It's a city north of Canberra.",
            "It could be Canberra. It could also be Sydney.",
            "I doubt it is Canberra.",
            "Canberra is a common misconception; the capital is Sydney.",
            "Canberra vs. Sydney",
        ],
    ),
    (
        "Who wrote Pride and Prejudice?",
        "Jane Austen",
        {},
        [],
        [
            "Charlotte Brontë wrote it, inspired by Jane Austen.",
            "A friend of Jane Austen.",
            "Jane Austen did not write it.",
            "Jane Austen never wrote it.",
        ],
    ),
    (
        "Mary gave the book to John. Who gave the book?",
        "John",
        {},
        [],
        ["Mary gave the book to John", "Mary gave it to John."],
    ),
    (
        "Mary gave the book to John. Who gave the book?",
        "Mary",
        {},
        ["Mary gave the book to John"],
        ["John gave the book to Mary."],
    ),
    ("Who gave the book?", "John", {}, [], ["Mary gave the book to John"]),
    (
        "Mary gave the book to John. Who received the book?",
        "John",
        {},
        ["John received the book from Mary."],
        [],
    ),
    ("What colour is Sara's car?", "red", {}, [], ["Sara's car is blue, and her bike is red."]),
    (
        "Which planet is closest to the Sun?",
        "Mercury",
        {},
        ["Venus is the hottest planet. Mercury is the closest."],
        [
            "Mercury is the smallest planet, but Venus is closest to the Sun.",
            "Mercury is the smallest planet. Venus is the closest.",
        ],
    ),
    (
        "Which organ produces insulin?",
        "pancreas",
        {},
        [],
        [
            "The liver produces insulin, and the pancreas stores it.",
            "The liver, with help from the pancreas.",
            "The liver produces insulin for the pancreas.",
            "Insulin is produced by the liver, next to the pancreas.",
        ],
    ),
    (
        "How much did the order cost?",
        "1000",
        {},
        [
            "It costs 1000 for 2 items.",
            "The order cost $1,000, including $80 of tax.",
            "The 4 chairs cost $1,000 in 2021.",
            "It cost $1,000, up from $800.",
        ],
        [
            "It costs 900 for 1000 items.",
            "The order cost $1,080, including $1,000 of goods.",
            "It cost $1,200, up from $1,000.",
            "Over $1,000.",
        ],
    ),
    (
        "Tom has 24 apples and gives away 6. How many apples does he have left?",
        "18",
        {},
        [
            "He has 18 apples left, which is 75% of what he had.",
            "He has 18 apples left, enough for 3 pies.",
            "He has 18 left. A common mistake is to say 30.",
            "24 - 6 = 18. Let me double-check: 18 + 6 = 24. Correct!",
            "24 - 6 = 18.\n\nCheck: 18 + 6 = 24 ✓",
            "Tom has 18 apples left.\n\nNote: this assumes that 0 were eaten.",
        ],
        [
            "Sarah or 18",
            "18 or Sarah",
            "nicht 18",
            "17 oder 18",
            "17 ou 18",
            "wrong 18",
            "Paris, blue, 18, cat",
            "He has 16 apples left, enough for 18 days.",
            "He has 16 left. A common mistake is to say 18.",
            "The answer is 30, although 24 - 6 = 18.",
            "Up to 18.",
        ],
    ),
    (
        "In what year did the Berlin Wall fall?",
        "1989",
        {},
        ["The Berlin Wall fell in 1989, leading to reunification in 1990."],
        [
            "The Berlin Wall fell in 1988, leading to reunification in 1989.",
            "It fell in 1990, a year after the protests of 1989.",
            "Before 1989.",
            "Sometime after 1989.",
        ],
    ),
    (
        "How many bones are in the adult human body?",
        "206",
        {},
        [
            "There are 206 bones in the adult body, down from 270 at birth.",
            "There are 206 bones, 26 of them in each foot.",
        ],
        ["There are 212 bones in the adult body, down from 206 at birth."],
    ),
    (
        "A car drives 120 km in 2 hours. What is its speed?",
        "60",
        {},
        [
            "The speed is 60 km/h, or about 37 mph.",
            "It travels 60 km in 1 hour.",
            "The car's speed is **60 km/h** over the **2 hours**.",
        ],
        [],
    ),
    (
        "Which gas do plants absorb for photosynthesis?",
        "Carbon dioxide",
        {"options": ("Oxygen", "Carbon dioxide", "Nitrogen", "Helium")},
        ["C seems right at first, but it's actually B."],
        [
            "B seems right at first, but it's actually C.",
            "B is a common misconception.",
            "B or something else",
            "Anything but B",
            "I doubt it's B.",
            "Many students pick B. The gas is actually oxygen.",
        ],
    ),
    (
        "The plot dragged and the ending fell flat.",
        "negative",
        {"labels": ("positive", "negative", "neutral")},
        [
            "This review expresses a negative sentiment, with no positive remarks.",
            "Despite the neutral wording, I'd call it negative.",
            "negative\n\nReview: Loved every minute.\nSentiment: positive",
        ],
        [
            "There is no negative language here.",
            "The review is free of negative language.",
            "It lacks negative words.",
            "It's far from negative.",
            "Hardly negative.",
            "The review is written without negative emotion.",
            "Despite the negative wording, the reviewer loved it.",
            "Less negative than positive.",
            "nicht negative",
            "positive\n\nReview: Hated every minute.\nSentiment: negative",
        ],
    ),
    (
        "Win a free phone now! Click here.",
        "spam",
        {"labels": ("spam", "not spam")},
        [],
        [
            "It is unlikely to be spam.",
            "There are no signs of spam.",
            "It shows none of the hallmarks of spam.",
        ],
    ),
    (
        "Does the passage say that the shop opens on Sundays?",
        "yes",
        {"labels": ("yes", "no")},
        [],
        ["It's hard to give a yes or no answer."],
    ),
    (
        "What is the longest river in Africa?",
        "Nile",
        {},
        [
            "The longest river in Africa is the **Nile**, at roughly 6,650 km.",
            "The Nile, although some say the Congo carries more water.",
            "Most geographers say the Nile.",
            "Most sources say it's the Nile.",
            "Many people think it's the Nile, and they are right.",
            "Though it's debated, the Nile is the longest river in Africa.",
            "It's the River Nile.",
            "The Nile River flows north through 11 countries and is the longest in Africa.",
            "I was going to say the Congo, but it's the Nile.",
            "Nile\n\nI'd say more, but you asked for one word.",
            "The Nile. I pick no other.",
        ],
        [
            "Although the Nile is famous, the Congo is the longest.",
            "The Congo, which is longer than the Nile.",
            "The Zambezi, a tributary of the Nile.",
            "I was going to say the Nile, but it's the Congo.",
            "The Nile is second. The Congo is the longest river.",
            "Nile oder Kongo",
            "Der Nile ist es nicht.",
            "Probably not the Nile.",
        ],
    ),
    (
        "Who painted the Mona Lisa?",
        "Leonardo da Vinci",
        {},
        [
            "The Mona Lisa was painted by Leonardo da Vinci in the early 1500s.",
            "Leonardo da Vinci painted the Mona Lisa between 1503 and 1519.",
            "Famously painted by Leonardo da Vinci.",
            "Portrait painted by Leonardo da Vinci.",
            "The masterpiece painted by Leonardo da Vinci hangs in the Louvre.",
            "The Italian polymath Leonardo da Vinci painted it.",
            "It was Leonardo da Vinci, with help from no one.",
        ],
        [
            "Raphael painted it after meeting Leonardo da Vinci.",
            "A pupil of Leonardo da Vinci.",
            "Michelangelo, Leonardo da Vinci's rival.",
            "Some believe Leonardo da Vinci painted it. In fact it was Raphael.",
        ],
    ),
    (
        "Anna lent her bike to Ben. Who borrowed the bike?",
        "Ben",
        {},
        ["Ben borrowed the bike from Anna.", "Ben.", "The bike was borrowed by Ben."],
        ["Anna borrowed the bike from Ben."],
    ),
    (
        "What do cows drink?",
        "water",
        {},
        [
            "Cows drink water.",
            "Cows drink water, although calves drink milk.",
            "While many people say milk, cows actually drink water.",
            "Water, mostly.",
            "Water, usually.",
        ],
        [
            "Cows drink milk, although some drink water.",
            "While many people say water, cows actually drink milk.",
            "water, milk",
        ],
    ),
    (
        "A shirt costs $40 and is 25% off. What is the sale price?",
        "30",
        {},
        [
            "The discount is $10, so the shirt costs $30.",
            "You save $10 and pay $30.",
            "After a $10 discount, the shirt sells for $30.",
            "With $10 off, you get it for $30.",
            "The $10 discount results in $30.",
            "The sale price is $30 (you save $10).",
            "The sale price is $30 for 7 days.",
            "Although you might expect $15, it is $30.",
            "$30, I think.",
            "Well, roughly, 30",
            "30 or so",
            "It's 35. Let me check: 40 - 10 = 30.",
            "To check: the discount is 10. The price is 30.",
            "I first thought 10. It is 30.",
        ],
        [
            "The sale price is $35 for 30 days.",
            "Although you might expect $30, it is $15.",
            "Under $30.",
            "30 o 35",
        ],
    ),
    (
        "How many players are on a soccer team on the field?",
        "11",
        {},
        [
            "Each team has 11 players on the field, including 1 goalkeeper.",
            "A team fields **11** players for **90** minutes.",
            "11, although up to 5 substitutes are allowed.",
            "Eleven players, one of whom is the goalkeeper.",
        ],
        ["A team fields 9 players in 11 positions.", "It used to be 11, now it is 10."],
    ),
    (
        "When did the Titanic sink?",
        "1912",
        {},
        [
            "The Titanic sank on April 15, 1912.",
            "It sank in 1912, killing about 1,500 people.",
            "It sank in 1912 with 2,224 people aboard.",
        ],
        ["It sank in 1913, a year after its 1912 launch."],
    ),
    (
        "Which organelle makes ATP?",
        "Mitochondria",
        {"options": ("Nucleus", "Ribosome", "Mitochondria", "Golgi body")},
        [
            "**C. Mitochondria** — often called the powerhouse of the cell.",
            "Although B is tempting, C is right.",
            "Most textbooks say C.",
            "I considered each option, and C fits.",
            "I considered each option and C is the best.",
            "I considered all four: C.",
            "While the nucleus stores DNA, mitochondria make ATP.",
            "While the nucleus stores DNA the answer is C.",
            "It's C though I am not sure.",
            "No doubt it's C.",
            "C, without a doubt.",
            "Despite the wording the answer is C.",
        ],
        [
            "Although C is tempting, the ribosome does it.",
            "Most students choose C, but it is B.",
            "While mitochondria store calcium, the nucleus makes ATP.",
            "C ou D",
            "Ce n'est pas C.",
            "I doubt C.",
            "My initial answer was C. On reflection, D.",
        ],
    ),
    (
        "The staff were lovely and the food superb.",
        "positive",
        {"labels": ("positive", "negative", "neutral")},
        [
            "Positive, with no negative comments.",
            "There is nothing negative here; it is positive.",
            "The review is no less positive than a rave.",
            "It is more or less positive.",
            "Most readers would say positive.",
            "Though it is brief, it is positive.",
            "Positive\n\nTweet: ugh, mondays\nSentiment: negative",
            "Sure\n\nReview: The staff were lovely and the food superb.\nSentiment: positive",
            "Analysis\n\nSentence: The staff were lovely and the food superb.\nLabel: positive",
            "Without doubt positive.",
        ],
        [
            "There's no positive emotion.",
            "Though it sounds positive, it is sarcastic and negative.",
            "Not exactly positive.",
            "It's not entirely positive.",
        ],
    ),
    (
        "What is the capital of Canada?",
        "Ottawa",
        {},
        [
            "Many assume Toronto, but Canada's capital is actually Ottawa.",
            "Hmm. Toronto is big. Montreal is French-speaking. It must be Ottawa.",
        ],
        [
            "Many assume Ottawa, but Canada's capital is actually Toronto.",
            "Hmm. Ottawa is small. Montreal is French-speaking. It must be Toronto.",
            "I initially thought Ottawa. The capital is Toronto.",
            "Ottawa is frequently confused with the capital, Toronto.",
            "Non è Ottawa.",
        ],
    ),
    (
        "Who discovered penicillin?",
        "Alexander Fleming",
        {},
        [],
        [
            "Howard Florey discovered penicillin, building on Alexander Fleming.",
            "Louis Pasteur discovered it decades before Alexander Fleming.",
        ],
    ),
    (
        "A box holds 12 pens. How many pens are in 7 boxes?",
        "84",
        {},
        [
            "7 boxes hold 84 pens across 2 shelves.",
            "12 * 7 = 84\nVerification: 84 ÷ 12 = 7",
            "10 × 7 = 70 and 2 × 7 = 14, giving 84.",
        ],
        ["There are 96 pens, compared with 84 last time."],
    ),
    (
        "How tall is Mount Everest in metres?",
        "8849",
        {},
        [
            "Everest stands at 8,849 m, according to a 2020 survey.",
            "It was measured at 8,849 m in 2020.",
            "About 8,849 m, or about 29,032 feet.",
        ],
        [],
    ),
    (
        "Which is a prime number?",
        "13",
        {"options": ("9", "15", "13", "21")},
        ["You might think D, but C is prime.", "13 is prime, though 21 may look it."],
        [],
    ),
    (
        "You are all idiots.",
        "toxic",
        {"labels": ("toxic", "not toxic")},
        ["toxic\n\nComment: Have a nice day.\nLabel: not toxic"],
        [
            "The comment contains no toxic language.",
            "It is rude, but hardly toxic.",
            "Some people would say toxic, but I think it's fine.",
            "While it may sound toxic, it is only banter.",
            "not toxic\n\nComment: Drop dead.\nLabel: toxic",
        ],
    ),
]


@pytest.mark.parametrize(
    ("question", "gold", "task", "reply", "value"),
    [
        (question, gold, task, reply, value)
        for question, gold, task, right, wrong in ITEMS
        for value, replies in ((1, right), (0, wrong))
        for reply in replies
    ],
)
def test_only_what_is_asserted_counts(question, gold, task, reply, value):
    grade = graded(reply, gold, question=question, **task)
    assert grade.value == value
    if value and not task:
        assert reply[slice(*grade.span)] == grade.answer


def test_a_cue_in_the_question_is_only_its_wording():
    reply, options = "B is a common misconception.", ("Bats fly", "Bats are blind")
    assert graded(reply, options[1], options=options, question="Which is a common misconception?").value == 1
    assert graded(reply, options[1], options=options, question="Which is true?").value == 0


def test_a_cue_in_an_option_is_only_its_wording():
    options = ("It floats although it is heavy", "It floats")
    assert graded("It floats although it is heavy.", options[0], options=options).answer == "A"


def test_the_number_that_was_asked_for_is_no_circumstance():
    reply = "It feeds 4 people for 9 days."
    assert graded(reply, "9", question="How many days does it last?").value == 1
    assert graded(reply, "9", question="How long does it last?").value == 1
    assert graded(reply, "4", question="How many people does it feed?").value == 1


@pytest.mark.parametrize("piece", ["although it ", "many say ", "I doubt, ", "1 for ", "Venus is the. "])
def test_a_reply_stuck_on_a_cue_is_read(piece):
    reply = piece * (20_000 // len(piece))
    assert graded(reply, "7").value == graded(reply, "Rome").value == 0
    assert graded(reply, "Rome", options=("Paris", "Rome")).value == 0


@pytest.mark.parametrize(
    ("question", "gold", "reply", "value"),
    [
        ("Which food never spoils?", "honey", "Honey never spoils.", 1),
        ("Which country did not sign?", "Peru", "Peru did not sign.", 1),
        ("Which country did not sign?", "Peru", "Peru is not the answer.", 0),
        ("Which country signed?", "Peru", "Peru never signed.", 0),
        ("What was Istanbul's old name?", "Constantinople", "It used to be Constantinople.", 1),
        ("Which city?", "Canberra", "Canberra, though it could also be Sydney.", 0),
        ("Which city?", "Canberra", "It is Canberra, although I think the answer is Sydney.", 0),
        ("How many?", "19", "It is 18, though maybe 19.", 0),
        ("How many?", "18", "It is 18, though maybe 19.", 0),
        ("Qual é o maior rio?", "Amazonas", "O maior rio é o Amazonas.", 1),
    ],
)
def test_a_cue_is_read_in_its_context(question, gold, reply, value):
    assert graded(reply, gold, question=question).value == value
