"""The short text that a reply gives as its answer.

The sentence that holds the answer is chosen without the references. They only settle where the answer
starts and stops inside it, and only if the sentence asserts that phrase and no rival.
"""

import re

from holoeval.metrics.accuracy.marks import (
    CONCLUSION,
    LONGEST_STATEMENT,
    Mark,
    Reading,
    denied,
    find_marks,
    sentences,
)
from holoeval.metrics.accuracy.words import (
    ARTICLES,
    FUNCTION_WORDS,
    Word,
    phrase_keys,
    spellings,
    topic_words,
    word_keys,
    words,
)

_MOST_SENTENCES = 40
_COPULAS = frozenset({"is", "are", "was", "were", "be", "its", "thats", "是", "は"})
_VERBS = _COPULAS | {"has", "have", "had", "does", "did"}
_PRONOUNS = frozenset({"it", "he", "she", "they"})
_TITLES = frozenset({"mount", "mt", "lake", "river", "president", "sir", "dr", "king", "queen", "planet"})
_PREAMBLE = re.compile(
    r"\W{0,4}(?:(?:sure|certainly|of course|okay|ok|well|hmm+|(?:great|good) question)\W{0,3}\Z"
    r"|(?:let me|let['’]s|let us|i need to|we need to|first,|step \d|to (?:answer|find|determine))\b)",
    re.IGNORECASE,
)
_NO_ANSWER = re.compile(
    r"\W{0,4}(?:(?:sorry|unfortunately),? )?(?:i(?:['’]m| am) (?:sorry|not sure|unable|unsure|not able)"
    r"|i (?:do not|don['’]t) (?:know|have)|i (?:cannot|can['’]t|won['’]t|have no idea))\b(?!.{0,200}\bbut\b.{0,30}"
    r"(?:\bis|['’]s)\b)",
    re.IGNORECASE,
)
_ASIDE = re.compile(
    r"[(（]|(?:;| [—–-]|—) ?(?=[a-z]+ \w)|,? (?:which|because|since|although|though|but|whereas|while|not|rather than|near)\b"
)
_HEDGE = re.compile(
    r"\b(?:or|either|alternatively|(?:could|might|may) also be)\b|, (?:maybe|perhaps|possibly)\b|或|还是",
    re.I,
)
_BOLD = re.compile(r"\*\*([^*\n]{1,100})(?<!:)\*\*(?!:)")
_LIST_ITEM = re.compile(r"(?:[-*•]|\d{1,2}[.)]) ")
_LATEX_TEXT = re.compile(r"\\(?:text|textbf|mathrm)\{")
_REMARK = re.compile(
    r"(?:an?|also|quite|very|not|one of|i|let|that|this|there|we|it|the \w+ (?:is|was))\b", re.I
)
_RETRACTION = re.compile(r"wait|sorry|oops|correction|no\b", re.IGNORECASE)
_TURN = re.compile(r"\b(?:but|however,?|actually,?|in fact,?) ", re.IGNORECASE)


def read_phrase(text: str, question: str, references: tuple[str, ...]) -> Reading | None:
    whole = (
        phrase_keys(text) if len(text) <= LONGEST_STATEMENT + max(map(len, references), default=0) else None
    )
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
    statement = _statement(text, topic)
    if statement is None:
        return None
    start, end, firm = statement
    if wrapper := _LATEX_TEXT.match(text, start):
        start = wrapper.end()
    sentence = _Sentence(text, start, end, topic, asks_who="who" in question[:300].lower().split())
    if not sentence.words:
        return Reading(start, end, firm) if start < end and text[start:end] in references else None
    located = (sentence.locate(keys) for keys in sorted(wanted, key=lambda keys: (-len(keys), keys)) if keys)
    first, last = next(filter(None, located), None) or sentence.guess()
    ended = end < len(text.rstrip(" ")) or text.endswith((".", "。")) or text.startswith(",", last)
    return Reading(first, last, firm and ended)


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
    if len(spans) > 1 and bare[0] and bare[1] and keys[0] != keys[1]:
        between = text[spans[0][1] : spans[1][0]]
        if (between.count("\n") == 1 and ":" not in text[slice(*spans[1])]) or keys[1][0] in ("or", "maybe"):
            return Reading(spans[0][0], spans[1][1], False)  # a list of guesses
    concluding = [span for span in spans[1:][-2:] if CONCLUSION.match(text, span[0])]
    if bare[0] and not _LIST_ITEM.match(text, spans[0][0]) and not text.startswith("#", spans[0][0]):
        return Reading(*spans[0], not text[: spans[0][0]].strip())
    if bare[-1] and len(spans) > 1 and "\n" in text[spans[-2][1] : spans[-1][0]] and not bare[-2]:
        courtesy = {"hope", "thanks", "source", "anything"}.intersection(keys[-1])
        if not courtesy:
            return Reading(*spans[-1], False)
    if concluding:
        return Reading(*concluding[-1], False)
    shared = [len(topic.intersection(k)) - 0.5 * ("not" in k) for k in keys]
    # The first sentence that takes up the question answers it; later ones that do so add colour.
    answers = shared[0] >= max(shared) or (2 * shared[0] > len(topic) and "not" not in keys[0])
    at = 0 if answers or keys[0][:1] == ("its",) or keys[0][:1] == ("it",) else shared.index(max(shared))
    return Reading(*spans[at], at == 0 and not text[: spans[0][0]].strip() and shared[0] == len(topic) > 0)


def _marked(text: str, mark: Mark, topic: frozenset[str]) -> Reading | None:
    if mark.kind == "enclosed":
        return Reading(mark.start, mark.end, True)
    spans = sentences(text, mark.start, mark.end)
    if not spans or _PREAMBLE.match(text, *spans[0]) or _NO_ANSWER.match(text, *spans[0]):
        return None
    start, end = spans[0]
    if mark.kind == "correction" and (len(text[start:end].split()) > 4 or _REMARK.match(text, start)):
        keys = word_keys(text[start:end])
        restates = not _COPULAS.isdisjoint(keys) and not topic.isdisjoint(keys) and "not" not in keys
        return Reading(start, end, True) if restates and _RETRACTION.search(mark.cue) else None
    return Reading(start, end, True)


class _Sentence:
    def __init__(self, text: str, start: int, end: int, topic: frozenset[str], *, asks_who: bool) -> None:
        self.text, self.topic, self.asks_who = text, topic, asks_who
        # In "Many say Sydney, but the capital is Canberra", the answer follows the turn.
        for turn in _TURN.finditer(text, start, end):
            keys = word_keys(text[turn.end() : end])
            copula = next((at for at, key in enumerate(keys) if key in _COPULAS), None)
            if (
                copula is None
                and turn[0] == "but "
                and re.search(r"(?i)\bnot\b|n['’]t", text[start : turn.start()])
            ):
                start = turn.end()
            elif copula is not None and all(map(self._known, keys[:copula])):
                subject_is_topic = not topic.isdisjoint(keys[:copula])
                if subject_is_topic or re.search(r"not|n['’]t|think|say|sure", text[start : turn.start()]):
                    start = turn.end()
        self.start, self.end = start, end
        self.words = words(text, start, end)
        self.keys = tuple(word.key for word in self.words)

    def _known(self, key: str) -> bool:
        return key in FUNCTION_WORDS or key in self.topic

    def _gap(self, at: int) -> str:
        """What stands between word `at` and the one before."""
        return self.text[self.words[at - 1].end : self.words[at].start]

    def _is_name(self, word: Word) -> bool:
        return self.text[word.start].isupper() and not self._known(word.key)

    def guess(self) -> tuple[int, int]:
        """The answer's span, judged from the sentence alone."""
        found = self.words
        if _HEDGE.search(self.text, self.start, self.end) or "not" in self.keys[:3] or "never" in self.keys:
            return found[0].start, found[-1].end
        for bold in _BOLD.finditer(self.text, self.start, self.end):
            inside = words(self.text, *bold.span(1))
            if 0 < len(inside) < len(found) and not all(self._known(word.key) for word in inside):
                return inside[0].start, inside[-1].end
        new = [at for at, key in enumerate(self.keys) if not self._known(key)]
        if not new:
            return found[0].start, found[-1].end
        aside = _ASIDE.search(self.text, found[new[0]].end, self.end)
        new = [at for at in new if not aside or found[at].start < aside.start()]
        copula = next((at for at, key in enumerate(self.keys[: new[-1]]) if key in _COPULAS), None)
        if copula is not None:
            before, after = [at for at in new if at < copula], [at for at in new if at > copula]
            named_first = before and all(self._is_name(found[at]) for at in before)
            new = before if named_first and self.topic.isdisjoint(self.keys[:copula]) else after
            names = [at for at in new if self._is_name(found[at])]
            if names and self.keys[names[0] - 1] in ("by", "in", "at"):
                new = [at for at in new if at >= names[0]]
        first, last = new[0], new[-1]
        if len(found) <= 3 and copula is None and not aside:
            first, last = int(self.keys[0] in ARTICLES and len(found) > 1), len(found) - 1
        if denied(self.text, found[first].start, found[last].end):
            first, last = 0, len(found) - 1
        return found[first].start, found[last].end

    def locate(self, keys: tuple[str, ...]) -> tuple[int, int] | None:
        """The span of these words, if the sentence gives them as its one answer."""
        for first in range(len(self.keys) - len(keys) + 1):
            stop = first + len(keys)
            if self.keys[first:stop] == keys and self._asserted(first, stop) and self._is_whole(first, stop):
                return self.words[first].start, self.words[stop - 1].end
        return None

    def _asserted(self, first: int, stop: int) -> bool:
        text, start, end = self.text, self.words[first].start, self.words[stop - 1].end
        if denied(text, start, end) or "\n" in text[self.start : self.end]:
            return False
        if _HEDGE.search(text, self.start, start) or _HEDGE.search(text, end, self.end):
            return False
        lead = first - (first > 0 and self.keys[first - 1] in ARTICLES)
        predicate = lead > 0 and (self.keys[lead - 1] in _COPULAS or ":" in self._gap(lead))
        others = [at for at, key in enumerate(self.keys) if not first <= at < stop and not self._known(key)]
        if all(map(self._known, self.keys[first:stop])):
            # The question has these words too, so they must stand where an answer does.
            rest = self.keys[stop:]
            ends = not rest or bool(self._gap(stop).strip()) or rest[0] in ("because", "since")
            opens = lead == 0 and (ends or (rest[0] in _COPULAS and not any(map(self._rival, others))))
            return (
                opens or (predicate and ends) or (not others and ends and self.keys[lead - 1] in ("in", "to"))
            )
        before = [at for at in others if at < first]
        aside = _ASIDE.search(text, self.words[before[0]].end, start) if before else None
        if aside and not (
            predicate and text.count(")", aside.start(), start) + text.count(",", aside.end(), start)
        ):
            return False
        if "not" in self.keys[:first] and not predicate:
            return False
        if predicate and not self.topic.isdisjoint(self.keys[:lead]):
            named = (at for at in before if self._rival(at))
            return all(_COPULAS.isdisjoint(self.keys[max(0, at - 1) : min(at + 2, lead - 1)]) for at in named)
        if lead == 0 and self.keys[stop:] and self.keys[stop] in _COPULAS and self.topic:
            # "Paris is a big city" is about Paris, but does not answer a question about capitals.
            return not self.topic.isdisjoint(self.keys[stop:]) or len(others) <= 1
        return not any(map(self._rival, before))

    def _rival(self, at: int) -> bool:
        """Whether this word ends a name that the question does not have, and that describes nothing else."""
        if not self._is_name(self.words[at]):
            return False
        return at + 1 == len(self.keys) or self.keys[at + 1] in FUNCTION_WORDS or "," in self._gap(at + 1)

    def _is_whole(self, first: int, stop: int) -> bool:
        """Whether the phrase is neither part of a longer one ("York" in "New York") nor one of a list."""
        named = self.text[self.words[first].start].isupper()
        for at, gap_at in ((first - 1, first), (stop, stop)):
            if not 0 <= at < len(self.words):
                continue
            word, gap = self.words[at], self._gap(gap_at)
            if word.key in ("and", "/", "+", "和") or gap.strip(" *") in (",", "、", ";"):
                if self._is_list(at, first, stop):
                    return False
            elif gap == "-" or (gap in ("", " ") and not self._known(word.key) and word.key not in _TITLES):
                capital = self.text[word.start].isupper()
                surname = self.asks_who and at < first and named and gap == " "
                # A name can follow its description, or be followed by its verb.
                if not (surname or (named and not capital and gap == " " and word.key.isalpha())):
                    is_verb = (
                        word.key.endswith(("s", "ed")) and len(self.keys) > stop - first + 1 and not capital
                    )
                    subject = self.keys[self.keys[0] in ARTICLES : at]
                    follows_subject = at < first and not capital and len(subject) == 1
                    if not is_verb and not (follows_subject and subject[0] in self.topic | _PRONOUNS):
                        return False
        return True

    def _is_list(self, neighbour: int, first: int, stop: int) -> bool:
        step = 1 if neighbour >= stop else -1
        joined = self.keys[neighbour] in ("and", "/", "+", "和")
        other = neighbour + step * joined
        if not 0 <= other < len(self.keys) or (self._known(self.keys[other]) and self.keys[other] != "the"):
            return False
        if self.keys[other] == "the":
            return joined
        if joined or step < 0:
            return joined or self.text[self.words[first].start].isupper() == self._is_name(self.words[other])
        # One comma may place the answer, as in "Austin, Texas"; more make a list.
        rest = self.keys[other:]
        short = len(rest) <= 2 or self._is_name(self.words[other])
        more = "and" in rest[:3] or any(
            self._gap(at)[:1] in (",", ";") for at in range(other + 1, len(self.keys))[:2]
        )
        return short and self.keys[other] != "not" and (more or not self._is_name(self.words[other]))
