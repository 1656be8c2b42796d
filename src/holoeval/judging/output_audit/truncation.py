"""Answers that are empty or cut short, which length control would reward."""

import re
from collections import Counter
from collections.abc import Sequence

from holoeval.judging.output_audit.answers import Answer
from holoeval.stats.intervals import wilson

_EMPTY_SHARE = 0.15
_SAME_LENGTH_SHARE = 0.15
_MID_SENTENCE_SHARE = 0.3
_DANGLING_SHARE = 0.08
_FEWEST = 3
_PROSE_WORDS = 8

_SENTENCE_END = re.compile(r"[^\W\d][.!?؟।]\s|[。！？]")
_LIST_ITEM = re.compile(r"\s*([-*+•#|]|\d+[.)]|[^:\n]{1,30}:\s)")
_CODE = re.compile(r"[=;{}<>\\]|\w\(|https?:|^\s{2}")
_DANGLING = re.compile(
    r"([,:，、：(]|\b(a|an|and|are|as|at|by|for|from|in|is|of|or|that|the|to|which|with|your))$"
)


def cut_answers(answers: Sequence[Answer]) -> list[int]:
    def enough(found: set[int], share: float) -> set[int]:
        return found if len(found) >= max(min(_FEWEST, len(answers)), share * len(answers)) else set()

    open_ended = {n: text for n, answer in enumerate(answers) if (text := _if_open_ended(answer.output))}
    empty = {n for n, answer in enumerate(answers) if not answer.text and not answer.echoes}
    found = enough(empty, _EMPTY_SHARE)
    found |= enough(_of_one_length(open_ended, answers), _SAME_LENGTH_SHARE)
    dangling = {n for n, text in open_ended.items() if " " in text and _DANGLING.search(text[-8:])}
    unfinished = dangling | {n for n, text in open_ended.items() if _stops_mid_sentence(text)}
    # Lists and headlines lack a full stop too, so a small file needs a larger share.
    if wilson(len(unfinished) / len(answers), len(answers))[0] > _MID_SENTENCE_SHARE:
        found |= unfinished
    if enough(dangling, _DANGLING_SHARE) and len(open_ended) > len(answers) / 2:
        found |= open_ended.keys()
    return sorted(found | empty) if found else []


def _if_open_ended(output: str) -> str:
    """The text, less any ellipsis, if nothing closes it."""
    text = output.removesuffix("...").removesuffix("…").rstrip()
    return text if text and (text != output or text[-1].isalnum() or text[-1] in ",:，、：(") else ""


def _of_one_length(open_ended: dict[int, str], answers: Sequence[Answer]) -> set[int]:
    """Texts that stop at one count of characters, or of words. Codes and names are short, so they do not count."""
    phrases = {n: text for n, text in open_ended.items() if len(answers[n].words) > 1 and text[0].isalpha()}
    # A cut that falls just after a space loses one more character.
    characters = Counter(size for text in set(phrases.values()) for size in (len(text), len(text) + 1))
    words = Counter(len(text.split()) for text in set(phrases.values()))
    if not phrases:
        return set()
    size, count = characters.most_common(1)[0][0], words.most_common(1)[0][0]
    by_size = {n for n, text in phrases.items() if size - 1 <= len(text) <= size}
    by_count = {n for n, text in phrases.items() if len(text.split()) == count and count > 2}
    largest = max(by_size, by_count, key=len)
    varied = len({phrases[n] for n in largest}) > len(largest) / 3
    return largest if varied and wilson(len(largest) / len(phrases), len(phrases))[0] > 0.5 else set()


def _stops_mid_sentence(text: str) -> bool:
    """Its last line is unfinished although the writer does finish sentences, or it is inside a block of code."""
    if text.count("```") % 2:
        return True
    *earlier, last = [line for line in text.splitlines() if line.strip()]
    if _CODE.search(last):
        return False
    if _SENTENCE_END.search(last):
        return True
    if not earlier:
        return False
    finished = earlier[-1].rstrip()[-1] in ".!?؟।。！？"
    return finished and (bool(_LIST_ITEM.match(last)) or len(last.split()) >= _PROSE_WORDS)
