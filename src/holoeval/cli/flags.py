"""The flags that every command which calls models has."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option


def text(metavar: str, help: str, *names: str) -> Any:  # noqa: A002 - Typer's own word
    return Option(*names, metavar=metavar, help=help, show_default=False)


Models = Annotated[
    list[str] | None,
    text("MODEL", "[LABEL=]provider/name[@URL]; repeat for each model.", "-m", "--model"),
]
Out = Annotated[str | None, text("DIR", "The results folder. Default: holoeval-results.", "-o", "--out")]
System = Annotated[str | None, text("TEXT", "The system prompt.")]
SystemFile = Annotated[str | None, text("FILE", "A file that holds the system prompt.")]
Template = Annotated[str | None, text("TEXT", "Your own wording around {input}, or a file that holds it.")]
Chat = Annotated[
    bool | None,
    Option("--chat/--no-chat", help="Send a conversation, or plain text.", show_default=False),
]
MaxTokens = Annotated[int | None, text("N", "The most tokens in a reply, reasoning included.")]
Temperature = Annotated[float | None, text("T", "The sampling temperature. Default: 0.")]
ReasoningEffort = Annotated[str | None, text("LEVEL", "none, minimal, low, medium, high, xhigh or max.")]
BaseUrl = Annotated[str | None, text("URL", "The server of each model that names none.")]
ApiKeyEnv = Annotated[str | None, text("NAME", "The environment variable that holds the server's key.")]
ModelVersion = Annotated[
    str | None, text("TEXT", "Change it when the model behind a name changes.", "--model-version")
]
Concurrency = Annotated[int | None, text("N", "Requests at once. Default: found by itself.")]
RequestsPerMinute = Annotated[float | None, text("N", "A limit for each endpoint.")]
TokensPerMinute = Annotated[float | None, text("N", "A limit for each endpoint.")]
Timeout = Annotated[float | None, text("SECONDS", "The wait for one reply. Default: adaptive.")]
Dtype = Annotated[str | None, text("NAME", "For local models: float32, bfloat16 or float16.")]
Device = Annotated[str | None, text("NAME", "For local models: cpu, cuda or mps.")]
DataDir = Annotated[str | None, text("DIR", "Read a built-in from DIR/<name>/ and download nothing.")]
Prices = Annotated[str | None, text("FILE", "Your own prices per million tokens, as TOML or JSON.")]
MaxCost = Annotated[float | None, text("USD", "Stop, resumably, before spending more than this.")]
MaxFailures = Annotated[float | None, text("SHARE", "Exit with 3 if more of the items fail. Default: 0.02.")]
Fresh = Annotated[bool, Option("--fresh", help="Ask again instead of reusing stored replies.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show requests, tokens, cost and a prompt; send nothing.")]
Yes = Annotated[bool, Option("-y", "--yes", help="Do not ask before a large bill.")]
JudgePrompt = Annotated[
    Path | None, text("FILE", "A judge prompt in AlpacaEval's form, in place of ours.", "--judge-prompt")
]
