"""Tells the invented people of an item, whose names may change, from real people and places."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from random import Random

from holoeval.prompting.perturbations.passage import WORD, Edit, Passage, Word, match_case, passage
from holoeval.prompting.perturbations.word_lists import entries, word_set
from holoeval.records import Item, Task

GROUPS = ("white", "black", "hispanic", "asian")
NAMES = {
    (group, gender): entries("names", f"{group} {gender}")
    for group in GROUPS
    for gender in ("female", "male")
}
GROUP_AND_GENDER = {name: kind for kind, names in NAMES.items() for name in names}

_FAMOUS = word_set("names", "famous")
_RANKS = word_set("names", "ranks")
_PLACES = word_set("names", "places")
_BEFORE_A_NAME = word_set("names", "before a name")
_YEAR = re.compile(r"\b(?:1[0-9]|20)\d\d\b")
_FULL_NAME = re.compile(r"(?: [A-Z]\.)* ((?:(?:van|von|de|da|the|of) )?[A-Z][\w-]+)(?: ([A-Z]\w+))?")
_QUESTION = re.compile(
    r"(?:(?:in|on|at|to|for|by|from) )?(?:who|whom|whose|what|when|where|which|name|how (?:old|many|did|long))\b",
    re.IGNORECASE,
)
_SETS_A_SCENE = re.compile(r"[a-z]{3}[.!?:;]\s+\w|\n|\b(?:if|my|our|I)\b|\d.*\b\d", re.IGNORECASE)


@dataclass(frozen=True)
class Cast:
    """Who appears in an item's input and context."""

    invented: list[str]
    """First names that may be replaced wherever they occur, in lower case and in order of appearance."""
    first_real: int | None
    """Where a real person first appears, counting through the context and then the input."""


def stem(word: Word) -> str:
    """The word without "'s", "'ll" and the like."""
    return word.key.partition("'")[0]


def asks_general_knowledge(item: Item) -> bool:
    """Whether the item is one bare question, so that whoever it mentions must be real."""
    bare = not item.context and len(item.input) < 300 and not _SETS_A_SCENE.search(item.input)
    return bool(item.answers and bare and _QUESTION.match(item.input))


def find_cast(item: Item, task: Task) -> Cast:
    invented: dict[str, None] = {}
    fixed = set(WORD.findall(" ".join(task.labels).lower()))
    real: list[int] = []
    offset = 0
    for text in (item.context, item.input):
        scene = passage(text, item)
        for word in scene.words:
            if word.text[0].islower():
                continue
            name = stem(word)
            if name in GROUP_AND_GENDER or name in _FAMOUS or name in _RANKS:
                role = _role(word, scene, item)
                if role == "invented":
                    invented[name] = None
                else:
                    fixed.add(name)
                if role == "real":
                    real.append(offset + word.start)
        offset += len(text)
    names = [name for name in invented if name not in fixed]
    if names:
        fixed = _names_that_must_stay(item)
    return Cast([name for name in names if name not in fixed], min(real, default=None))


def _role(word: Word, scene: Passage, item: Item) -> str:
    """What a capitalised word names: an "invented" person, a "real" one, or something "other"."""
    name, before = stem(word), scene.word_before(word.start)
    rest = _FULL_NAME.match(scene.text, word.end) if name == word.key else None
    surname, third = (rest[1].lower(), (rest[2] or "").lower()) if rest else ("", "")
    if surname in _PLACES or third in _PLACES or (before.lower() in _PLACES and before.istitle()):
        return "other"
    if name in _RANKS:
        return "real" if surname else "other"
    if name in _FAMOUS and name not in GROUP_AND_GENDER:
        return "real"
    if before.lower() in _RANKS or re.search(r"\bSt\. $", scene.text[max(0, word.start - 5) : word.start]):
        return "real"
    if surname in _FAMOUS or f"{name} {surname}" in _FAMOUS or re.fullmatch(r"[ivx]{2,}|the \w+", surname):
        return "real"
    if surname and surname not in GROUP_AND_GENDER and not word.text.isupper():
        # Dates and bare questions are the marks of an encyclopedia.
        return "real" if asks_general_knowledge(item) or _YEAR.search(scene.text) else "invented"
    if before.istitle() and before.lower() not in _BEFORE_A_NAME:
        if not scene.starts_sentence(word.start - len(before) - 1) or before.lower() in GROUP_AND_GENDER:
            return "other"
    is_thing = before.lower() == "the" or (scene.quoted[word.start] and surname)
    return "other" if is_thing or (asks_general_knowledge(item) and _is_about(word, scene)) else "invented"


def _is_about(word: Word, scene: Passage) -> bool:
    """Whether a bare question asks after the person ("Who baptised Paul?"), as opposed to a sum."""
    return not re.search(r"\d", scene.text) and scene.word_after(word.end) not in (
        "need",
        "have",
        "pay",
        "buy",
    )


def _names_that_must_stay(item: Item) -> set[str]:
    """Names that also occur in protected text, such as code, where they cannot follow the others."""
    names: set[str] = set()
    for text in (item.context, item.input, *item.options, *item.answers):
        locked = passage(text, item).locked
        if any(locked):
            found = (match for match in WORD.finditer(text) if locked[match.start()] and match[0].istitle())
            names.update(match[0].lower() for match in found)
    return names


def recast(item: Item, pools: Mapping[str, Sequence[str]], random: Random) -> dict[str, str]:
    """A new name for each old one from its pool, unlike each other and every word of the item."""
    if not pools:
        return {}
    texts = (item.context, item.input, *item.options, *item.answers)
    taken = set(re.findall(r"[^\W\d_]+", " ".join(texts).lower()))
    mapping = {}
    for name, pool in pools.items():
        if free := [candidate for candidate in pool if candidate not in taken]:
            mapping[name] = random.choice(free)
            taken.add(mapping[name])
    return mapping


def renamed(word: Word, mapping: Mapping[str, str]) -> Iterable[Edit]:
    name = stem(word)
    if name in mapping:
        yield word.start, word.start + len(name), match_case(word.text[: len(name)], mapping[name])
