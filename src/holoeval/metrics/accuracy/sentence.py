"""Which words of a sentence are its answer."""

import re
from itertools import pairwise

from holoeval.metrics.accuracy.places import could_lie_in
from holoeval.metrics.accuracy.stance import OR, denied, denied_before
from holoeval.metrics.accuracy.words import ARTICLES, FUNCTION_WORDS, Word, word_keys, words

COPULAS = frozenset({"is", "are", "was", "were", "be", "its", "thats", "是", "は"})
_PRONOUNS = frozenset({"it", "he", "she", "they"})
_TITLES = frozenset({"mount", "mt", "lake", "river", "president", "sir", "dr", "king", "queen", "planet"})
_ASIDE = re.compile(
    r"[(（]|(?:;| [—–-]|—) ?(?=[a-z]+ \w)"
    r"|,? (?:which|because|since|although|though|but|whereas|while|not|rather than|near|next to)\b"
    r"|, (?:with|[a-z]+ed by)\b|, and (?=(?:\w+ ){1,3}(?:is|are|was|were)\b)"
)
_HEDGE = re.compile(
    rf"{OR}|\b(?:either|alternatively|(?:could|might|may) also be)\b|, (?:maybe|perhaps|possibly)\b",
    re.IGNORECASE,
)
# What stands in such a relation to a thing is not that thing.
_RELATED = re.compile(
    r"\b(?:(?:north|south)?(?:east|west)|north|south|outside|suburb|friend|rival|contemporary|student|pupil|son"
    r"|daughter|father|mother|brother|sister|wife|husband) of (?:the )?[*\"]{0,2}\Z",
    re.IGNORECASE,
)
_ASKS_DOER = re.compile(r"\W{0,3}(?:who|(?:which|what) [a-z]+(?= [a-z]+(?:s|ed)\b)) ([a-z]+)", re.IGNORECASE)
_NEGATION = re.compile(r"\b(?:not|never|cannot|(?:is|does|did|was|ca)n['’]?t)\b", re.IGNORECASE)
_BOLD = re.compile(r"\*\*([^*\n]{1,100})(?<!:)\*\*(?!:)")
_TURN = re.compile(r"\b(?:but|however,?|actually,?|in fact,?) ", re.IGNORECASE)
_DOUBT = re.compile(r"(?P<denial>\bnot\b|n['’]t)|\b(?:think|thought|say|sure)\b", re.IGNORECASE)
_DISTANT = re.compile(r"(?: \w+){4,} ")
_ADVERBS = ("ally", "ntly", "usly", "tely", "however", "today")
_JOINERS = frozenset({"and", "/", "+", "和"})
_OPENERS = frozenset(
    {"not", "because", "since", "although", "though", "while", "also", "home", "near", "born"}
)


class Sentence:
    """One sentence of a reply. Words are "known" if they are function words or come from the question."""

    def __init__(self, text: str, start: int, end: int, topic: frozenset[str], asked: str) -> None:
        self.text, self.topic = text, topic
        self.asks_who = "who" in asked[:300].lower().split()
        start = self._after_turn(start, end)
        self.start, self.end = start, end
        self.words = words(text, start, end)
        self.keys = tuple(word.key for word in self.words)
        self.asks_negative = bool(_NEGATION.search(asked[:300]))
        self.doer = self._doer(asked)

    def _doer(self, asked: str) -> tuple[int, int] | None:
        """Asked "Who gave it?", the span of the name or noun before "gave"."""
        asking = _ASKS_DOER.match(asked)
        if not asking or (verb := asking[1].lower()) in FUNCTION_WORDS or verb not in self.keys:
            return None
        stop = self.keys.index(verb)
        first = int(self.keys[0] in ARTICLES)
        subject = self.keys[first:stop]
        if not 0 < len(subject) <= 3 or any(map(self._known, subject)) or subject[-1].endswith(_ADVERBS):
            return None
        return self.words[first].start, self.words[stop - 1].end

    def _after_turn(self, start: int, end: int) -> int:
        """In "Many say Sydney, but the capital is Canberra", the answer follows the turn."""
        for turn in _TURN.finditer(self.text, start, end):
            keys = word_keys(self.text[turn.end() : end])
            copula = next((at for at, key in enumerate(keys) if key in COPULAS), None)
            doubted = _DOUBT.search(self.text, start, turn.start())
            if copula is None:
                follows = doubted and doubted["denial"] and turn[0] == "but "
            else:
                subject = keys[:copula]
                follows = all(map(self._known, subject)) and (doubted or not self.topic.isdisjoint(subject))
                # So it does where only the later clause takes up the question, with a subject of its own.
                before = word_keys(self.text[start : turn.start()])
                taken_up = len(self.topic.intersection(keys).difference(before))
                contrasts = not all(map(self._known, subject)) and not COPULAS.isdisjoint(before)
                follows = follows or (contrasts and 2 * taken_up > len(self.topic))
            if follows:
                start = turn.end()
        return start

    def _known(self, key: str) -> bool:
        return key in FUNCTION_WORDS or key in self.topic

    def _gap(self, at: int) -> str:
        """What stands between word `at` and the one before."""
        return self.text[self.words[at - 1].end : self.words[at].start]

    def _is_name(self, word: Word) -> bool:
        return self.text[word.start].isupper() and not self._known(word.key)

    def names_outside(self, span: tuple[int, int]) -> set[str]:
        return {
            word.key for word in self.words if self._is_name(word) and not span[0] <= word.start < span[1]
        }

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
        copula = next((at for at, key in enumerate(self.keys[: new[-1]]) if key in COPULAS), None)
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
        # Asked which food never spoils, "Honey never spoils" denies nothing.
        rest = [key for key in self.keys[stop:] if key not in FUNCTION_WORDS]
        echoes = self.asks_negative and first < 2 and len(rest) > 1 and _NEGATION.fullmatch(rest[0])
        refuted = denied_before(text, start) if echoes and rest[1] in self.topic else denied(text, start, end)
        if refuted or "\n" in text[self.start : self.end]:
            return False
        if _RELATED.search(text, max(self.start, start - 30), start):
            return False
        hedge = _HEDGE.search(text, end, self.end)
        # A distant "or", as in "Leonardo painted it in 1503 or 1504", is about something else.
        distant = hedge and hedge[0] == "or" and _DISTANT.fullmatch(text, end, hedge.start())
        if _HEDGE.search(text, self.start, start) or (hedge and not distant):
            return False
        lead = first - (first > 0 and self.keys[first - 1] in ARTICLES)
        predicate = lead > 0 and (self.keys[lead - 1] in COPULAS or ":" in self._gap(lead))
        if self.doer and start > self.doer[1] and not predicate and self.keys[lead - 1] != "by":
            return False
        others = [at for at, key in enumerate(self.keys) if not first <= at < stop and not self._known(key)]
        if all(map(self._known, self.keys[first:stop])):
            # The question has these words too, so they must stand where an answer does.
            after = self.keys[stop:]
            ends = not after or bool(self._gap(stop).strip()) or after[0] in ("because", "since")
            opens = lead == 0 and (ends or (after[0] in COPULAS and not any(map(self._rival, others))))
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
            return all(COPULAS.isdisjoint(self.keys[max(0, at - 1) : min(at + 2, lead - 1)]) for at in named)
        if lead == 0 and self.keys[stop:] and self.keys[stop] in COPULAS and self.topic:
            # "Paris is a big city" is about Paris, but does not answer a question about capitals.
            return not self.topic.isdisjoint(self.keys[stop:]) or len(others) <= 1
        return not any(map(self._rival, before))

    def _rival(self, at: int) -> bool:
        """Whether this word ends a name that the question does not have, and that describes nothing else."""
        if not self._is_name(self.words[at]) or self.keys[at].endswith(_ADVERBS):
            return False
        return at + 1 == len(self.keys) or self.keys[at + 1] in FUNCTION_WORDS or "," in self._gap(at + 1)

    def _is_whole(self, first: int, stop: int) -> bool:
        """Whether the phrase is neither part of a longer one ("York" in "New York") nor one of a list."""
        named = self.text[self.words[first].start].isupper()
        if first > 0 and (self._extends_left(first, named) or self._follows_guess(first, named)):
            return False
        return stop == len(self.keys) or not (
            self._extends_right(stop, named) or self._precedes_guess(first, stop, named)
        )

    def _touches(self, at: int, gap: str) -> bool:
        """Whether a neighbouring word is close and new enough to belong to the same phrase."""
        key = self.keys[at]
        if "\u2600" <= key <= "\u27bf" or "\U0001f300" <= key <= "\U0001faff":
            return False  # an emoji
        return gap == "-" or (gap in ("", " ") and not self._known(key) and key not in _TITLES)

    def _extends_left(self, first: int, named: bool) -> bool:
        at, gap = first - 1, self._gap(first)
        if not self._touches(at, gap):
            return False
        if gap != " " or not self.keys[at].isalpha():
            return True
        if self._is_name(self.words[at]):
            return not (self.asks_who and named)  # a surname answers "who"
        subject = self.keys[self.keys[0] in ARTICLES : at]
        is_verb = self.keys[at].endswith(("s", "ed")) and at > 0
        return not (named or is_verb or (len(subject) == 1 and subject[0] in self.topic | _PRONOUNS))

    def _extends_right(self, stop: int, named: bool) -> bool:
        gap = self._gap(stop)
        if not self._touches(stop, gap):
            return False
        if gap != " " or not self.keys[stop].isalpha() or self._is_name(self.words[stop]):
            return True
        is_verb = self.keys[stop].endswith(("s", "ed")) and stop + 1 < len(self.keys)
        return not (named or is_verb)

    def _parted(self, at: int) -> bool:
        """Whether word `at` starts a new part of a list."""
        return self.keys[at - 1] in _JOINERS or any(mark in self._gap(at) for mark in ",;、，")

    def _follows_guess(self, first: int, named: bool) -> bool:
        first -= self.keys[first - 1] in ARTICLES
        if first == 0 or not self._parted(first):
            return False
        joined = self.keys[first - 1] in _JOINERS
        at = first - 1 - joined
        if at < 0 or self._known(self.keys[at]):
            return False
        introduces = self.keys[0] in FUNCTION_WORDS - ARTICLES or self.keys[at].endswith(_ADVERBS)
        describes = named and not self._is_name(self.words[at]) and not self.topic.isdisjoint(self.keys[:at])
        return joined or not (describes or (introduces and COPULAS.isdisjoint(self.keys[:at])))

    def _precedes_guess(self, first: int, stop: int, named: bool) -> bool:
        joined = self.keys[stop] in _JOINERS
        starts = [at for at in range(stop + joined, len(self.keys)) if self._parted(at)]
        if not starts or starts[0] != stop + joined or "(" in self._gap(stop):
            return False
        parts = [self.keys[one:other] for one, other in pairwise([*starts, len(self.keys)])]
        place = self.keys[first:stop]
        if not joined and could_lie_in(place, parts[0]):
            return not all(could_lie_in(place, part) or self._is_remark(part) for part in parts[1:2])
        if self._is_remark(parts[0]):
            return False
        # "Jane Austen, the novelist" describes the answer; "Jane Austen, Mary Shelley" adds another.
        plain = not self._is_name(self.words[starts[0] + len(parts[0]) - 1]) and parts[0][-1].isalpha()
        plain = plain and (len(parts[0]) > 1 or parts[0][0].endswith("ly"))
        describes = (parts[0][0] in ARTICLES and len(parts[0]) > 2) or (named and plain)
        return joined or not describes or not all(map(self._is_remark, parts[1:2]))

    def _is_remark(self, part: tuple[str, ...]) -> bool:
        """Whether what follows a comma says something about the answer, and is not another."""
        opens_clause = part[0] in (FUNCTION_WORDS - ARTICLES) | _OPENERS or part[0].endswith(("ed", "ing"))
        return opens_clause or all(map(self._known, part)) or not COPULAS.isdisjoint(part) or len(part) > 5
