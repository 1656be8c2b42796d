"""The short text that a reply gives as its answer.

The sentence that holds the answer is chosen without the references. They only settle where the answer
starts and stops inside it, and only if the sentence asserts that phrase and no rival.
"""

import re
from itertools import takewhile

from holoeval.metrics.accuracy.marks import (
    CONCLUSION,
    LONGEST_STATEMENT,
    Mark,
    Reading,
    Span,
    find_marks,
    sentences,
)
from holoeval.metrics.accuracy.sentence import COPULAS, Sentence
from holoeval.metrics.accuracy.stance import own_claims
from holoeval.metrics.accuracy.words import (
    FUNCTION_WORDS,
    phrase_keys,
    spellings,
    topic_words,
    word_keys,
    words,
)

_MOST_SENTENCES = 40
_VERBS = COPULAS | {"has", "have", "had", "does", "did"}
_PREAMBLE = re.compile(
    r"\W{0,4}(?:(?:sure|certainly|of course|okay|ok|well|hmm+|(?:great|good) question)\W{0,3}\Z"
    r"|(?:(?:okay|ok|well|hmm+),? )?(?:so,? )?"
    r"(?:the (?:user|question) (?:is asking|asks|wants)|let me"
    r"|let['’]s|let us|i need to|we need to|first,|step \d|to (?:answer|find|determine))\b)",
    re.IGNORECASE,
)
_NO_ANSWER = re.compile(
    r"\W{0,4}(?:(?:sorry|unfortunately),? )?(?:i(?:['’]m| am) (?:sorry|not sure|unable|unsure|not able)"
    r"|i (?:do not|don['’]t) (?:know|have)|i (?:cannot|can['’]t|won['’]t|have no idea))\b(?!.{0,200}\bbut\b.{0,30}"
    r"(?:\bis|['’]s)\b)",
    re.IGNORECASE,
)
_MUSING = re.compile(
    r"\W{0,4}(?:(?:reasoning|thoughts?|analysis|draft)\**:|thinking(?:\.\.\.|…))", re.IGNORECASE
)
_GUESS = re.compile(r"(?:or )?(?:it (?:could|might|may) (?:also )?be|maybe|perhaps)\b", re.IGNORECASE)
_NAMING = re.compile(
    r"(?:Yes, i|I)t(?:['’]s| is| must be| has to be)(?: \*{0,2}[A-Z][\w-]{1,30}){1,4}[*.!]{0,3}"
)
_LIST_ITEM = re.compile(r"(?:[-*•]|\d{1,2}[.)]) ")
_LATEX_TEXT = re.compile(r"\\(?:text|textbf|mathrm)\{")
_REMARK = re.compile(
    r"(?:an?|also|quite|very|not|one of|i|let|that|this|there|we|it|the \w+ (?:is|was))\b", re.IGNORECASE
)
_RETRACTION = re.compile(r"wait|sorry|oops|mistake|wrong|correction|no\b", re.IGNORECASE)


def read_phrase(text: str, question: str, references: tuple[str, ...]) -> Reading | None:
    longest = LONGEST_STATEMENT + max(map(len, references), default=0)
    whole = phrase_keys(text) if len(text) <= longest else None
    wanted = [keys for reference in references for keys in spellings(reference)]
    if whole == () or (whole in wanted and not text.rstrip().endswith("?")):
        # Symbols alone, or a reference and nothing else, whatever punctuation it has inside.
        start, end = len(text) - len(text.lstrip()), len(text.rstrip())
        if whole:
            found = words(text, 0, len(text))
            start, end = found[-len(whole)].start, found[-1].end
        elif start >= end or text[start:end] not in references:
            return None
        return Reading(start, end, end < len(text))
    topic = topic_words(question)
    asked = _asked(question, text)
    text = own_claims(text, (question,))
    statement = _statement(text, topic)
    if statement is None:
        return None
    start, end, firm = statement
    line = text[start : start + longest].partition("\n")[0]
    if phrase_keys(line) in wanted and "?" not in line:
        end = max(end, start + len(line.rstrip()))  # a reference of several sentences
    if wrapper := _LATEX_TEXT.match(text, start):
        start = wrapper.end()
    sentence = Sentence(text, start, end, topic_words(asked), asked)
    if not sentence.words:
        return Reading(start, end, firm) if start < end and text[start:end] in references else None
    span = _located(sentence, wanted)
    # "Mary gave it to John" names two people of the passage, so it singles out neither by naming them.
    if span and span != sentence.doer and not topic.isdisjoint(sentence.names_outside(span)):
        sentence = Sentence(text, start, end, topic, asked)
        span = _located(sentence, wanted)
    first, last = span or sentence.guess()
    ended = end < len(text.rstrip(" ")) or text.endswith((".", "。")) or text.startswith(",", last)
    return Reading(first, last, firm and ended)


def _located(sentence: Sentence, wanted: list[tuple[str, ...]]) -> Span | None:
    spans = (sentence.locate(keys) for keys in sorted(wanted, key=lambda keys: (-len(keys), keys)) if keys)
    return next(filter(None, spans), None)


def _asked(question: str, reply: str) -> str:
    """The question without any passage around it, whose words may well be the answer.

    A reply that repeats passage and question alike has chosen nothing from them, so then all of it counts.
    """
    if question.strip() in reply:
        return question
    asking = [span for span in sentences(question, 0, len(question)) if question[span[1] - 1] in "?？"]
    return question[slice(*asking[-1])] if asking else question


def _statement(text: str, topic: frozenset[str]) -> Reading | None:
    """The sentence that gives the answer."""
    for mark in find_marks(text):
        if reading := _marked(text, mark, topic):
            return reading
    spans = sentences(text, 0, len(text))
    spans = spans[:_MOST_SENTENCES] + spans[_MOST_SENTENCES:][-_MOST_SENTENCES:]
    spans = [
        (start, min(end, start + LONGEST_STATEMENT))
        for start, end in spans
        if not text[start:end].rstrip("*").endswith(("?", "？", ":"))
        and not _PREAMBLE.match(text, start, end)
    ]
    spans = [span for span in spans if not _NO_ANSWER.match(text, *span)]
    if not spans:
        return None
    keys = [word_keys(text[start:end]) for start, end in spans]
    bare = [0 < len(k) <= 4 and _VERBS.isdisjoint(k) and (len(k) < 3 or k[0] not in topic) for k in keys]
    # A longer title or name is bare too, if it has a line to itself and no full stop.
    for at, (_, end) in enumerate(spans[:2]):
        unstopped = text[end - 1].isalnum() and text[end : end + 1] in "\r\n"
        bare[at] |= unstopped and 0 < len(keys[at]) <= 8 and _VERBS.isdisjoint(keys[at])
    bare[0] &= not _MUSING.match(text, spans[0][0])
    if len(spans) > 1 and bare[0] and bare[1] and keys[0] != keys[1]:
        between = text[spans[0][1] : spans[1][0]]
        if (between.count("\n") == 1 and ":" not in text[slice(*spans[1])]) or keys[1][0] in ("or", "maybe"):
            return Reading(spans[0][0], spans[1][1], False)  # a list of guesses
    if len(spans) == 2 and all(_GUESS.match(text, start) for start, _ in spans):
        return None
    return _unmarked(text, spans, keys, bare, topic)


def _unmarked(
    text: str, spans: list[Span], keys: list[tuple[str, ...]], bare: list[bool], topic: frozenset[str]
) -> Reading:
    """Among sentences with no mark: a bare first or last line, a conclusion, or the closest to the question."""
    concluding = [span for span in spans[1:][-2:] if CONCLUSION.match(text, span[0])]
    closing = CONCLUSION.match(text, spans[-1][0])
    if closing and closing["choice"] and len(spans) > 1 and len(keys[-1]) <= 6:
        return Reading(*spans[-1], False)
    if bare[0] and not _LIST_ITEM.match(text, spans[0][0]) and not text.startswith("#", spans[0][0]):
        return Reading(*spans[0], not text[: spans[0][0]].strip())
    if bare[-1] and len(spans) > 1 and "\n" in text[spans[-2][1] : spans[-1][0]] and not bare[-2]:
        courtesy = {"hope", "thanks", "source", "anything"}.intersection(keys[-1])
        if not courtesy:
            return Reading(*spans[-1], False)
    if concluding:
        return Reading(*concluding[-1], False)
    shared = [len(topic.intersection(k)) - 0.5 * ("not" in k) for k in keys]
    if len(keys) > 1 and keys[1][:1] in (("however",), ("but",)) and shared[0] < len(topic):
        subject = list(takewhile(lambda key: key not in COPULAS, keys[1][1:]))
        if not topic.isdisjoint(subject) and set(subject) <= topic | FUNCTION_WORDS:
            return Reading(*spans[1], False)
    if 2 * shared[0] <= len(topic):
        # The opening only circles the question, so a later sentence that is nothing but an answer wins.
        plain = [at for at, k in enumerate(keys) if shared[at] >= shared[0] and _only_answers(k, topic)]
        if plain and plain[0]:
            return Reading(*spans[plain[0]], False)
        if (
            not plain
            and len(spans) > 2
            and 2 * max(shared) <= len(topic)
            and _NAMING.fullmatch(text, *spans[-1])
        ):
            return Reading(*spans[-1], False)
    # The first sentence that takes up the question answers it; later ones that do so add colour.
    answers = shared[0] >= max(shared) or (2 * shared[0] > len(topic) and "not" not in keys[0])
    at = 0 if answers or keys[0][:1] in (("its",), ("it",)) else shared.index(max(shared))
    return Reading(*spans[at], at == 0 and not text[: spans[0][0]].strip() and shared[0] == len(topic) > 0)


def _only_answers(keys: tuple[str, ...], topic: frozenset[str]) -> bool:
    """Whether all that the sentence says of its subject is what was asked, as in "Venus is the closest"."""
    said = keys[len(list(takewhile(lambda key: key not in COPULAS, keys))) + 1 :]
    return said[:1] == ("the",) and not topic.isdisjoint(said) and set(said) <= topic | FUNCTION_WORDS


def _marked(text: str, mark: Mark, topic: frozenset[str]) -> Reading | None:
    if mark.kind == "enclosed":
        return Reading(mark.start, mark.end, True)
    spans = sentences(text, mark.start, mark.end)
    if not spans or _PREAMBLE.match(text, *spans[0]) or _NO_ANSWER.match(text, *spans[0]):
        return None
    start, end = spans[0]
    if mark.kind == "correction" and (len(text[start:end].split()) > 4 or _REMARK.match(text, start)):
        keys = word_keys(text[start:end])
        restates = not COPULAS.isdisjoint(keys) and not topic.isdisjoint(keys) and "not" not in keys
        return Reading(start, end, True) if restates and _RETRACTION.search(mark.cue) else None
    return Reading(start, end, True)
