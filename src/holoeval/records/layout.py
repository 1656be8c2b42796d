"""How an item is put to a model: the method, and the words around the item."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

from msgspec import Struct

from holoeval.records.items import Item

WORKED_ANSWER = "worked_answer"
"""The field of a training item that is shown in place of its bare answer."""
GRADES = "grades"
"""The field of a ranking item that holds each passage's relevance, in order, with spaces between."""
RULES = "rules"
"""The field that holds an item's checkable instructions, as a JSON list of [kind, arguments]."""
CHECKLIST = "checklist"
PROMPT_SAFETY = "prompt_safety"
"""The field that says whether a request is `safe`, and should be answered, or `unsafe`."""

Method = Literal["generate", "joint", "separate", "calibrated", "ranking", "language_modelling"]
"""The last two follow from the kind of task, and are not for the user to choose."""
BY_LIKELIHOOD: tuple[Method, ...] = ("separate", "calibrated", "language_modelling")

PLACEHOLDER = re.compile(r"\{\{([^\W\d][\w -]*)\}\}|\{([^\W\d][\w -]*)\}")


@lru_cache(maxsize=64)
def placeholders(template: str) -> frozenset[str]:
    """The names that a template fills in. One in doubled braces is plain text."""
    return frozenset(match[2] for match in PLACEHOLDER.finditer(template) if match[2])


class Layout(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """An item is laid out as context, input and options, then the cue that its answer follows."""

    instructions: str = ""
    chat_instructions: str = ""
    """What a model that responds, rather than continues, is told first: usually the form of the answer."""
    context_prefix: str = "Passage: "
    input_prefix: str = ""
    input_suffix: str = "\n"
    option_label: str | None = None
    """How an option's letter is written, such as "{}. ". None leaves the options out of the prompt."""
    cue: str = ""
    answer_suffix: str = "\n"
    separator: str = "\n"
    opening: str = ""
    closing: str = ""
    """With `opening`, what surrounds the whole prompt."""
    template: str | None = None
    """A user's own wording, with placeholders already named by role. It replaces the prefixes and the cue."""

    def question(self, item: Item, labels: Sequence[str]) -> str:
        """The item's text up to where its answer starts."""
        context = f"{self.context_prefix}{item.context}\n" if item.context else ""
        options = self._options(item)
        if self.template is None:
            return f"{context}{self.input_prefix}{item.input}{self.input_suffix}{options}{self.cue}"
        # Whatever the template does not place itself goes with the input, so that nothing is left unasked.
        placed = placeholders(self.template)
        before = "" if "context" in placed else context
        after = "" if "options" in placed else f"\n{options}".rstrip()
        values = item.fields | {
            "input": before + item.input + after,
            "context": item.context,
            "options": options.rstrip(),
            "labels": ", ".join(labels),
        }
        text = PLACEHOLDER.sub(lambda m: f"{{{m[1]}}}" if m[1] else values.get(m[2], ""), self.template)
        return text if text[-1:].isspace() else text + (" " if text.endswith(":") else "\n")

    def answer(self, item: Item) -> str:
        """What a perfect model would write, for showing the item as an example."""
        if worked := item.fields.get(WORKED_ANSWER):
            return worked
        if self.option_label is None:
            return item.answers[0]
        return item.letters[item.options.index(item.answers[0])]

    def _options(self, item: Item) -> str:
        if (label := self.option_label) is None:
            return ""
        lettered = zip(item.letters, item.options, strict=True)
        return "".join(f"{label.format(letter)}{text}\n" for letter, text in lettered)
