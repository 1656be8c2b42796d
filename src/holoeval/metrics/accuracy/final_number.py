"""The number that a reply gives as its answer. The right answer plays no part in the reading."""

import re
from fractions import Fraction

from holoeval.metrics.accuracy.marks import (
    CONCLUSION,
    LONGEST_STATEMENT,
    Mark,
    Reading,
    Span,
    denied,
    find_marks,
    sentences,
)
from holoeval.metrics.accuracy.numbers import Number, find_numbers
from holoeval.metrics.accuracy.words import topic_words, word_keys

_MOST_SENTENCES = 40
_ALTERNATIVE = re.compile(
    r" |[*$}]{0,3}(?: [a-z]{1,12})??"
    r"(?:,? \(?(?:or (?:maybe |perhaps |possibly )?|maybe )| ?[-–~] ?| to |[,;] (?:and )?| and )"
    r"[*$]{0,3}(?:\\boxed\{)?"
)
_ASIDE = re.compile(
    r",? (?:although|though|whereas|out of(?= [\d$]))\b|, (?:after|as|when|with|while)\b"
    r"|,? which (?!is|leaves|gives|equals|means|makes|comes|totals|amounts|results)"
)
_REASON = re.compile(r"\b(?:because|since)\b")
_EQUALS = re.compile(r"=|\\approx|≈|\bequals\b")
_OPERATOR = re.compile(r" ?(?:[+*×÷^]|\\times|\\cdot|\\div) ?[\d(\\]| [-−x/] \d")
_BOUND = re.compile(r"\b(?:(?:less|more|fewer|greater) than|step|question) [*$]{0,3}\Z", re.IGNORECASE)
_PRONOUN = re.compile(
    r"\b(?:no|this|that|the|which|each|any|every) one\b|\bone (?:of|can|might|must)\b", re.IGNORECASE
)
_ASKS_DATE = re.compile(r"\W{0,3}(?:when|(?:in )?(?:what|which) year)\b", re.IGNORECASE)
_COURTESY = re.compile(r"let me know|(?:i )?hope|feel free|would you", re.IGNORECASE)
_LIST_NUMBER = re.compile(r"\d{1,2}[.)] +\S")
_DATE = re.compile(r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.? \Z")
_OPENING = re.compile(r"[\s*_`\"'$(\[\\~≈]{0,8}")
_ENDS_ANSWER = re.compile(r"[*_`\"'$)\]\\]{0,4}(?: [a-z]{1,15})?[*.!]{0,3} {0,2}(?:\r?\n|\Z)")
_ENDS_SENTENCE = re.compile(r"[*_`\"'$)\]\\]{0,4}(?:[.!] |, [a-z]| \(| [—–] )")
_BEFORE_A_CITATION = re.compile(r"(?:[a-z%\d](?<!\bis)(?<!\bare)(?<!\bbe)\.? ?|\])\[\Z")
_COMPARISON = re.compile(r" (?:more|fewer|less) than\b")
_COULD_GO_ON = re.compile(r"[.,/ ]?\Z")


def read_number(text: str, question: str) -> tuple[Reading, Number | None] | None:
    """Where the answer stands, and its value: None for an answer that is not one number, such as "7 or 8"."""
    for mark in find_marks(text):
        if found := _marked(text, mark, question):
            return found
    spans = sentences(text, 0, len(text))
    if not spans:
        return None
    first = _numbers(text, spans[0][0], min(spans[0][1], spans[0][0] + LONGEST_STATEMENT))
    if first and _OPENING.fullmatch(text, 0, first[0].outer_start) and _leads(text, first[0], spans):
        return _settle(text, first, first[0], firm=True)
    return _from_prose(text, spans, question)


def _marked(text: str, mark: Mark, question: str) -> tuple[Reading, Number | None] | None:
    start, end = next(iter(sentences(text, mark.start, mark.end)), mark[:2])
    # "Answer: She had 20. She ate 2, leaving 18." marks the working, not the result.
    goes_on = len(text[start:end].split()) > 5 and any(c.isdigit() for c in text[end : end + 400])
    numbers = _numbers(text, start, end)
    opens = numbers and _OPENING.fullmatch(text, start, numbers[0].outer_start)
    if mark.kind == "correction" and not opens:
        return None
    if not numbers:
        return (Reading(start, end, True), None) if mark.kind == "enclosed" else None
    if goes_on and not opens and mark.kind == "stated" and " is" not in mark.cue:
        return None
    result = _result(text, numbers, start, end)
    if result and mark.kind == "correction" and (text[end:].strip() or result.value in _given(question)):
        return None  # more working, or a check
    given = set() if opens else _given(question)
    likely = (number for number in numbers if number.value not in given and not _is_day(text, number))
    chosen = result or next(likely, numbers[0])
    return _settle(text, numbers, chosen, firm=True)


def _leads(text: str, number: Number, spans: list[Span]) -> bool:
    """Whether the reply opens with its answer, and not with a numbered step or some working."""
    if _ENDS_ANSWER.match(text, number.outer_end):
        alone = [span for span in spans[1:2] if text[span[0] : span[1]].rstrip(".").isdigit()]
        return not alone and not CONCLUSION.match(text, spans[-1][0])
    return bool(_ENDS_SENTENCE.match(text, number.outer_end))


def _given(question: str) -> set[Fraction]:
    return {number.value for number in find_numbers(question, 0, len(question))}


def _from_prose(text: str, spans: list[Span], question: str) -> tuple[Reading, Number | None] | None:
    given = _given(question)
    worked = (given and not _ASKS_DATE.match(question)) or _EQUALS.search(text)
    stated = [
        ((start, end), numbers)
        for start, end in spans[-_MOST_SENTENCES:]
        if text[end - 1] != "?"
        and not _COURTESY.match(text, start)
        and (numbers := _numbers(text, max(start, end - LONGEST_STATEMENT), end))
    ]
    if worked:
        stated = [pair for pair in stated if not all(number.spelled for number in pair[1])] or stated
    if not stated:
        return None
    if all(text[start:end].rstrip(".").isdigit() for (start, end), _ in stated[-2:]) and len(stated) > 1:
        one, other = stated[-2][1][0], stated[-1][1][0]
        if one.value != other.value:
            return Reading(one.start, other.end, False), None
    (start, end), numbers = stated[-1]
    if not worked and not CONCLUSION.match(text, start):
        # With nothing to work out, the sentence closest to the question holds the answer.
        topic = topic_words(question)
        closest = max(stated, key=lambda pair: len(topic.intersection(word_keys(text[slice(*pair[0])]))))
        if topic.intersection(word_keys(text[slice(*closest[0])])):
            (start, end), numbers = closest
    elif not _EQUALS.search(text) and not CONCLUSION.match(text, start):
        # The answer came first, if what follows only repeats the question's numbers.
        adds = [any(number.value not in given for number in found) for _, found in stated]
        if adds[0] and not any(adds[1:]):
            (start, end), numbers = stated[0]
    first_new = next((number for number in numbers if number.value not in given), numbers[0])
    aside = _REASON.search(text, numbers[0].end, end) or _ASIDE.search(text, first_new.end, end)
    main = [number for number in numbers if not aside or number.start < aside.start()]
    bold = [number for number in numbers if text.endswith("**", 0, number.outer_start)]
    new = [number for number in main if number.value not in given]
    chosen = bold[-1] if bold else _result(text, numbers, start, end) or (new or main)[-1]
    return _settle(text, numbers, chosen, firm=False)


def _numbers(text: str, start: int, end: int) -> list[Number]:
    """The numbers that a stretch asserts."""
    numbers = [
        number
        for number in find_numbers(text, start, end)
        if not denied(text, number.outer_start, number.outer_end)
        and not _BOUND.search(text, max(0, number.outer_start - 16), number.outer_start)
        and not _numbers_a_step(text, number)
        and not _cites(text, number)
        and not (number.spelled and _PRONOUN.search(text, max(0, number.start - 6), number.end + 6))
    ]
    numbers = [number for number in numbers if not _bracketed(text, start, number.outer_start)] or numbers
    digits = [number for number in numbers if not number.spelled]
    return numbers if not digits or numbers[0].outer_start == start else digits


def _numbers_a_step(text: str, number: Number) -> bool:
    if (number.start and text[number.start - 1] != "\n") or not _LIST_NUMBER.match(text, number.start):
        return False
    before = text[max(0, number.start - 2000) : number.start]
    if number.value == 1:
        return "\n2" in text[number.end : number.end + 2000] or text[-1].isalpha()
    return bool(re.search(rf"^{number.value - 1}[.)] ", before, re.MULTILINE))


def _cites(text: str, number: Number) -> bool:
    """Whether this is a source's mark, as in "She has 42 apples [1]"."""
    start = number.start
    marked = text.startswith("]", number.end) and _BEFORE_A_CITATION.search(text, max(0, start - 8), start)
    return bool(marked) and any(map(str.isdigit, text[max(0, start - LONGEST_STATEMENT) : start]))


def _bracketed(text: str, start: int, at: int) -> bool:
    """Whether this place is in a remark in brackets, other than a second guess."""
    before = text[start:at].replace("\\(", "").replace("\\)", "")
    return before.count("(") > before.count(")") and not before.endswith(("or ", "maybe "))


def _result(text: str, numbers: list[Number], start: int, end: int) -> Number | None:
    """What follows the last equals sign, unless the sum is only an aside to a number given before it."""
    signs = [s.end() for s in _EQUALS.finditer(text, start, end) if not _bracketed(text, start, s.end())]
    aside = _REASON.search(text, numbers[0].end, end)
    if aside and not _OPERATOR.search(text, numbers[0].end, aside.end()):
        signs = [sign for sign in signs if sign < aside.start()]
    after = [number for number in numbers if signs and number.outer_start >= signs[-1]]
    return after[0] if after and not _OPERATOR.match(text, after[0].outer_end) else None


def _is_day(text: str, number: Number) -> bool:
    return number.value <= 31 and bool(_DATE.search(text, max(0, number.start - 11), number.start))


def _settle(text: str, numbers: list[Number], chosen: Number, *, firm: bool) -> tuple[Reading, Number | None]:
    """The chosen number, or the whole of the guess, range or sum that it is one part of."""
    at = numbers.index(chosen)
    for one, other in zip(numbers[max(0, at - 1) : at + 1], numbers[max(1, at) :], strict=False):
        joint = _ALTERNATIVE.fullmatch(text, one.outer_end, other.outer_start)
        converted = one.value == other.value or (one.unit != other.unit and one.unit and other.unit)
        converted = converted or (other.unit == "%" and other.value == 100 * one.value)
        listed = joint and not converted and not _is_day(text, one)
        if joint and not re.search(r"or |maybe|[-–~]", joint[0]):
            # "In 2020, 18 people came" and "from 20 to 18" are no lists.
            before = text[max(0, one.outer_start - 8) : one.outer_start].lower()
            new_clause = joint[0].strip() == "," and re.match(r" [a-z]", text[other.outer_end :][:2])
            new_clause = new_clause or _COMPARISON.match(text, other.outer_end)
            listed = listed and not new_clause and not before.endswith(("from ", "= ", "="))
        unworked = _OPERATOR.match(text, one.outer_end) and "=" not in text[one.end : other.start]
        if listed or unworked:
            return Reading(one.start, other.end, firm), None
    whole = not _COULD_GO_ON.match(text, chosen.outer_end)
    return Reading(chosen.start, chosen.end, firm and whole), chosen
