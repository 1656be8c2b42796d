"""The parts of an Inspect log that are read, from JSON or from the zipped `.eval` form."""

from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from holoeval.importers.files import is_zip, read, reading, zipped
from holoeval.importers.logs import Count
from holoeval.records import InputError

Epoch = Annotated[int, Meta(ge=1, le=10**6)]


class Content(Struct):
    type: str = "text"
    text: str = ""
    reasoning: str = ""


class ChatMessage(Struct):
    role: str = "user"
    content: str | list[Content] = ""


class Choice(Struct):
    message: ChatMessage
    stop_reason: str | None = None


class TokenCounts(Struct):
    input_tokens: Count = 0
    output_tokens: Count = 0


class Output(Struct):
    choices: list[Choice] = []
    usage: TokenCounts | None = None
    time: float | None = None


class Verdict(Struct):
    value: Any = None
    answer: str | None = None
    sample_id: int | str | None = None


class Error(Struct):
    message: str = ""


class Sample(Struct):
    id: int | str
    input: str | list[ChatMessage]
    epoch: Epoch = 1
    choices: list[str] | None = None
    target: str | list[str] = ""
    messages: list[ChatMessage] = []
    output: Output = field(default_factory=Output)
    scores: dict[str, Verdict] | None = None
    metadata: dict[str, Any] | None = None
    error: Error | None = None
    attachments: dict[str, str] = {}


class Metric(Struct):
    value: float | None = None
    params: dict[str, Any] = {}


class Scored(Struct):
    """One scorer, or one key of a scorer whose values are dictionaries, under one reducer of epochs."""

    name: str
    scorer: str = ""
    reducer: str | None = None
    scored_samples: Count | None = None
    params: dict[str, Any] = {}
    metrics: dict[str, Metric] = {}


class Reduction(Struct):
    scorer: str
    samples: list[Verdict]
    reducer: str | None = None


class Headline(Struct):
    scorer: str | None = None
    score: str | None = None
    metric: str | None = None
    reducer: str | None = None


class Results(Struct):
    total_samples: Count = 0
    completed_samples: Count = 0
    scores: list[Scored] = []
    headline: Headline = field(default_factory=Headline)


class Dataset(Struct):
    name: str | None = None
    sample_ids: list[int | str] | None = None


class Config(Struct):
    epochs: Epoch | None = None


class Spec(Struct):
    task: str
    model: str
    created: str = ""
    task_version: int | str = 0
    task_args: dict[str, Any] = {}
    solver: str | None = None
    dataset: Dataset = field(default_factory=Dataset)
    config: Config = field(default_factory=Config)
    model_generate_config: dict[str, Any] = {}
    model_roles: dict[str, Any] | None = None


class Plan(Struct):
    config: dict[str, Any] = {}


class InspectLog(Struct):
    eval: Spec
    status: str = "started"
    plan: Plan = field(default_factory=Plan)
    results: Results | None = None
    samples: list[Sample] | None = None
    reductions: list[Reduction] | None = None


def is_log(document: object) -> bool:
    return isinstance(document, dict) and "eval" in document and bool({"status", "plan"} & set(document))


def load(path: Path) -> InspectLog:
    with reading(path):
        if not is_zip(path):
            return read(path, InspectLog)
        with zipped(path) as members:
            # The header is written last, so a run that was killed has only the start of its journal.
            header = next((n for n in ("header.json", "_journal/start.json") if n in members.names), None)
            if header is None:
                raise InputError(f"{path} is a zip file but not an Inspect log: unpack it and import that.")
            log = members.read(header, InspectLog)
            names = [name for name in members.names if name.startswith("samples/") and name.endswith(".json")]
            log.samples = [members.read(name, Sample) for name in names]
            if "reductions.json" in members.names:
                log.reductions = members.read("reductions.json", list[Reduction])
            return log
