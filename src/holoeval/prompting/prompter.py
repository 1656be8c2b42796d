"""An item and its examples to the requests that one model is sent."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from holoeval.prompting.layout import Layout, Method
from holoeval.records import Item, Message, Request, Task

Style = Literal["chat", "completion", "function"]
"""A conversation with examples as turns; one text to continue; or one text to respond to."""

REASONING_ALLOWANCE = 16_384
_CONFIDENCE_QUESTION = (
    "How confident are you that this answer is right? "
    'Reply with one line, "Confidence: N%", where N runs from zero to a hundred.'
)


class Prompter(Struct, frozen=True, kw_only=True):
    task: Task
    layout: Layout
    method: Method
    style: Style
    scored: bool
    """The options are scored by their likelihood, and nothing is generated."""
    system: str | None = None
    max_tokens: int | None = None
    """The user's own limit, which reasoning does not raise."""
    temperature: float = 0.0
    reasoning_effort: str | None = None
    seed: int = 0
    logprobs: bool = False
    one_line_answers: bool = True

    def requests(self, item: Item, examples: Sequence[Item], sample: int = 0) -> tuple[Request, ...]:
        """One request, and for the calibrated method a second that scores the options with no question."""
        if not self.scored:
            return (self.written(item, examples, sample),)
        messages = self.messages(item, examples)
        options = tuple(item.letters) if self.layout.option_label else item.options or self.task.labels
        # Once a chat template has opened the assistant's turn, an answer starts with no space.
        space = "" if self.style == "chat" else " "
        request = Request(messages, tuple(space + option for option in options), sample=sample)
        if self.method != "calibrated":
            return (request,)
        return request, replace(request, messages=self._framed([Message.of("user", "Answer:")]))

    def written(self, item: Item, examples: Sequence[Item], sample: int = 0) -> Request:
        return self._generation(self.messages(item, examples), self._stop(examples), sample)

    def confidence_question(self, item: Item, examples: Sequence[Item], answer: str) -> Request:
        """A follow-up, so that asking for confidence cannot change the answer."""
        messages = self.messages(item, examples)
        if self.style == "chat":
            follow_up = (Message.of("assistant", answer), Message.of("user", _CONFIDENCE_QUESTION))
            return replace(self._generation(messages + follow_up, (), 0), logprobs=False)
        text = f"{messages[0].text} {answer}\n\n{_CONFIDENCE_QUESTION}\nConfidence:"
        stop = ("\n",) if self.style == "completion" else ()
        return replace(self._generation((Message.of("user", text),), stop, 0), logprobs=False)

    def messages(self, item: Item, examples: Sequence[Item]) -> tuple[Message, ...]:
        layout, labels = self.layout, self.task.labels
        opening = layout.instructions + layout.separator if layout.instructions else ""
        if self.style != "chat":
            solved = [
                layout.question(example, labels) + layout.answer(example) + layout.answer_suffix
                for example in examples
            ]
            text = layout.separator.join([*solved, layout.question(item, labels).rstrip()])
            return self._framed([Message.of("user", opening + text)])
        turns = []
        for example in examples:
            turns.append(Message.of("user", opening + layout.question(example, labels).rstrip()))
            turns.append(Message.of("assistant", layout.answer(example)))
            opening = ""
        return self._framed([*turns, Message.of("user", opening + layout.question(item, labels).rstrip())])

    def _framed(self, messages: list[Message]) -> tuple[Message, ...]:
        if not self.system:
            return tuple(messages)
        if self.style == "chat":
            return (Message.of("system", self.system), *messages)
        return (Message.of("user", f"{self.system}\n\n{messages[0].text}"),)

    def _generation(self, messages: tuple[Message, ...], stop: tuple[str, ...], sample: int) -> Request:
        return Request(
            messages,
            max_tokens=self.output_tokens,
            reasoning_allowance=0 if self.max_tokens else REASONING_ALLOWANCE,
            temperature=self.temperature,
            stop=stop,
            logprobs=self.logprobs,
            reasoning_effort=self.reasoning_effort,
            seed=self.seed,
            sample=sample,
        )

    @property
    def output_tokens(self) -> int:
        """A model that only continues text never ends by itself, so its limit is tight."""
        if self.max_tokens:
            return self.max_tokens
        lengthy = self.task.kind in ("long", "open")
        if self.style == "completion":
            return 256 if lengthy else 48
        return 1024 if lengthy else 512

    def _stop(self, examples: Sequence[Item]) -> tuple[str, ...]:
        # A model that responds may reason over several lines first, so it is never stopped.
        if self.style != "completion":
            return ()
        if examples and self.one_line_answers:
            return ("\n",)
        layout = self.layout
        prefixes = () if layout.template or not layout.cue else (layout.context_prefix, layout.input_prefix)
        return tuple(f"\n{prefix.strip()}" for prefix in prefixes if prefix.strip())
