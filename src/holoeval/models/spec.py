"""A model as the user names it."""

import re

from msgspec import Struct

from holoeval.records import InputError

_FULL_FORM = re.compile(
    r"(?:(?P<label>[^=/]+)=)?(?P<provider>[\w.-]+)/(?P<name>.+?)(?:@(?P<url>[A-Za-z]+://.*))?", re.DOTALL
)


class ModelSpec(Struct, frozen=True, kw_only=True):
    """Which model, where it is and how to reach it. Holds the name of a key's variable, never a key."""

    label: str
    provider: str
    name: str
    base_url: str | None = None
    api_key_env: str | None = None
    version: str | None = None
    """Part of the model's identity: change it when what stands behind the name changes."""
    chat: bool | None = None
    """Whether to send a conversation or plain text. None leaves it to the provider."""
    dtype: str | None = None
    device: str | None = None
    concurrency: int | None = None
    """None finds the endpoint's capacity."""
    requests_per_minute: float | None = None
    tokens_per_minute: float | None = None
    timeout: float | None = None
    """Seconds to wait for one reply. None adapts to the endpoint's own latencies."""


def parse_model(text: str) -> ModelSpec:
    """Read `[LABEL=]provider/name[@URL]`."""
    text = text.strip()
    match = _FULL_FORM.fullmatch(text)
    if match is None:
        raise InputError(
            f"The model '{without_secrets(text)}' names no provider: write provider/name, "
            "such as openai/gpt-4o-mini or hf/HuggingFaceTB/SmolLM2-135M-Instruct."
        )
    return ModelSpec(
        label=(match["label"] or "").strip() or without_secrets(text),
        provider=match["provider"],
        name=match["name"],
        base_url=match["url"],
    )


def without_secrets(text: str) -> str:
    """`text` less the user name, password and query of the URL that it ends with."""
    head, scheme_mark, rest = text.partition("://")
    if not scheme_mark:
        return text
    authority, slash, path = rest.partition("/")
    return head + scheme_mark + (authority.rpartition("@")[2] + slash + path).partition("?")[0]
