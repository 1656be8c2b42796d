"""A conversation as the text that a chat model was trained on."""

import hashlib
import logging
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from jinja2 import TemplateError

from holoeval.records import InputError, Message

logger = logging.getLogger(__name__)

_FIXED_DAY = datetime(2025, 1, 1)
_SYSTEM, _USER = "Sample instruction", "Sample question"


def template_hash(template: str) -> str:
    return hashlib.sha256(template.encode()).hexdigest()[:16]


class ChatTemplate:
    def __init__(self, name: str, template: str, tokenizer: Any) -> None:
        self._name, self._template, self._tokenizer = name, template, tokenizer
        self._warned = False
        try:
            probe = self._apply([{"role": "system", "content": _SYSTEM}, {"role": "user", "content": _USER}])
        except InputError:
            probe = ""
        self._takes_system = _SYSTEM in probe

    def render(self, messages: Sequence[Message], *, thinking: bool = True) -> str:
        """The prompt, up to and including the opening of the assistant's turn."""
        turns = [{"role": message.role, "content": message.text} for message in messages]
        if not self._takes_system and len(turns) > 1 and turns[0]["role"] == "system":
            if not self._warned:
                self._warned = True
                logger.warning(
                    "The chat template of %s has no system role, so the system prompt opens the first message.",
                    self._name,
                )
            system = turns.pop(0)
            turns[0]["content"] = f"{system['content']}\n\n{turns[0]['content']}"
        return self._apply(turns) if thinking else self._apply(turns, enable_thinking=False)

    def describe(self) -> dict[str, str]:
        """The example shows whatever the template adds unasked, such as a system prompt of its own."""
        example = self.render([Message.of("user", _USER)])
        notes = {
            "adds a system prompt where none is given": "system" in example.lower(),
            "has no system role, so a system prompt opens the first message": not self._takes_system,
            f"writes the date, fixed here at {_FIXED_DAY:%Y-%m-%d}": "strftime_now" in self._template,
        }
        described = {"chat_template": template_hash(self._template), "chat_template_example": example}
        if any(notes.values()):
            described["chat_template_notes"] = "; ".join(note for note, holds in notes.items() if holds)
        return described

    def _apply(self, turns: list[dict[str, str]], **options: bool) -> str:
        try:
            text: str = self._tokenizer.apply_chat_template(
                turns,
                chat_template=self._template,
                add_generation_prompt=True,
                tokenize=False,
                strftime_now=_FIXED_DAY.strftime,  # today's date would change the prompt from day to day
                **options,
            )
        except TemplateError as error:
            raise InputError(
                f"The chat template of '{self._name}' rejects the prompt ({error}): "
                "repair the template, or set chat = false for this model."
            ) from error
        return text
