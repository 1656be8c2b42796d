"""The words around an item: instructions, prefixes and cues, or a user's template."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from holoeval.records import InputError, Item, Task
from holoeval.tables import column_key

VERSION = "1"
"""Changes with any default wording, here or in the requests built from it."""

Method = Literal["generate", "joint", "separate", "calibrated"]
BY_LIKELIHOOD: tuple[Method, ...] = ("separate", "calibrated")

_PLACEHOLDER = re.compile(r"\{\{([^\W\d][\w -]*)\}\}|\{([^\W\d][\w -]*)\}")


class Layout(Struct, frozen=True, kw_only=True):
    """An item is laid out as context, input and options, then the cue that its answer follows."""

    instructions: str = ""
    context_prefix: str = "Passage: "
    input_prefix: str = ""
    input_suffix: str = "\n"
    option_label: str | None = None
    """How an option's letter is written, such as "{}. ". None leaves the options out of the prompt."""
    cue: str = ""
    answer_suffix: str = "\n"
    separator: str = "\n"
    template: str | None = None
    """A user's own wording, with placeholders already named by role. It replaces the prefixes and the cue."""

    def question(self, item: Item, labels: Sequence[str]) -> str:
        """The item's text up to where its answer starts."""
        context = f"{self.context_prefix}{item.context}\n" if item.context else ""
        options = self._options(item)
        if self.template is None:
            return f"{context}{self.input_prefix}{item.input}{self.input_suffix}{options}{self.cue}"
        # Whatever the template does not place itself goes with the input, so that nothing is left unasked.
        before = "" if "{context}" in self.template else context
        after = "" if "{options}" in self.template else f"\n{options}".rstrip()
        values = item.fields | {
            "input": before + item.input + after,
            "context": item.context,
            "options": options.rstrip(),
            "labels": ", ".join(labels),
        }
        text = _PLACEHOLDER.sub(lambda m: f"{{{m[1]}}}" if m[1] else values.get(m[2], ""), self.template)
        return text if text[-1:].isspace() else text + (" " if text.endswith(":") else "\n")

    def answer(self, item: Item) -> str:
        """What a perfect model would write, for showing the item as an example."""
        if self.option_label is None:
            return item.answers[0]
        return item.letters[item.options.index(item.answers[0])]

    def _options(self, item: Item) -> str:
        if (label := self.option_label) is None:
            return ""
        lettered = zip(item.letters, item.options, strict=True)
        return "".join(f"{label.format(letter)}{text}\n" for letter, text in lettered)


def default_layout(task: Task, method: Method, items: Sequence[Item], *, conversational: bool) -> Layout:
    """The layout for a user's file. A model that only continues text needs cues where others need none."""
    plain = Layout(input_prefix="Question: ", cue="Answer: ")
    if task.kind == "open" or (task.kind == "long" and conversational):
        return Layout(input_suffix="\n" if conversational else "")
    if task.kind == "short":
        return replace(plain, instructions="Answer the question. Reply with the answer only.\n")
    if task.kind == "classification":
        if 2 * sum("?" in item.input[-200:] for item in items) <= len(items):
            plain = Layout(input_prefix="Text: ", cue="Label: ")
        quoted = any("," in label for label in task.labels)
        labels = ", ".join(f'"{label}"' if quoted else label for label in task.labels)
        return replace(plain, instructions=f"Reply with exactly one of these labels: {labels}\n")
    if task.kind == "choice" and method not in BY_LIKELIHOOD:
        instructions = "Choose the correct option. Reply with its letter only.\n"
        return replace(plain, instructions=instructions, option_label="{}. ")
    return plain


def with_template(layout: Layout, template: str, task: Task, item: Item, roles: Mapping[str, str]) -> Layout:
    """`roles` maps a column's name to its role, so that `{question}` follows the perturbed input."""
    known = ["input", "context", "options", "labels", *item.fields]

    def by_role(match: re.Match[str]) -> str:
        if match[1]:
            return match[0]
        name = roles.get(column_key(match[2]), column_key(match[2]))
        if name not in known:
            raise InputError(
                f"The template's {match[0]} cannot be filled in: use {', '.join(f'{{{k}}}' for k in known)}, "
                "or double the braces to keep them as text."
            )
        return f"{{{name}}}"

    template = _PLACEHOLDER.sub(by_role, template)
    if not any(match[2] == "input" for match in _PLACEHOLDER.finditer(template)):
        raise InputError("The template has no {input}: write it where the question should go.")
    # A classifier that is never shown the labels would have to guess their spelling.
    keep_instructions = task.kind == "classification" and "{labels}" not in template
    return replace(layout, template=template, instructions=layout.instructions if keep_instructions else "")
