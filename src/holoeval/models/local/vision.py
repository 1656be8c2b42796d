"""A local model that is shown pictures, such as SmolVLM. It answers one request at a time."""

import gc
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from holoeval.models.base import BatchModel
from holoeval.models.local.checkpoint import Checkpoint, find_checkpoint
from holoeval.models.local.loading import choose_device, choose_dtype
from holoeval.models.spec import ModelSpec
from holoeval.records import Failure, InputError, Reply, Request

if TYPE_CHECKING:
    from holoeval.models.local.vision_engine import VisionEngine
    from holoeval.models.local.vision_inputs import Processor


class VisionModel(BatchModel):
    chat = True
    scoring = "yes"
    deterministic = True

    def __init__(self, spec: ModelSpec, checkpoint: Checkpoint | None = None) -> None:
        if spec.chat is False:
            raise InputError(f"The vision model '{spec.name}' only chats: remove its chat setting.")
        self.spec = spec
        self._device = choose_device(spec.device)
        self._dtype = choose_dtype(spec.dtype, self._device)
        self._checkpoint = checkpoint = checkpoint or find_checkpoint(spec.name)
        self.identity = (
            f"hf/{checkpoint.source} {checkpoint.fingerprint} {self._dtype} vision {spec.version or ''}"
        )
        self._engine: VisionEngine | None = None

    def seeing(self) -> "VisionModel":
        return self

    def describe(self) -> dict[str, str]:
        return {
            "revision": self._checkpoint.fingerprint,
            "dtype": self._dtype,
            "device": self._device,
            **self._processor.describe(),
            "engine": "plain, because it is shown pictures",
        }

    def answer_all(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply | Failure]]:
        from holoeval.models.local.vision_engine import VisionEngine

        if self._engine is None:
            self._engine = VisionEngine(self._checkpoint, self._processor, self._device, self._dtype)
        for position, request in enumerate(requests):
            yield position, self._engine.answer(request)

    def replica(self) -> Callable[[], BatchModel]:
        name = self._checkpoint.source if Path(self._checkpoint.source).is_absolute() else self.spec.name
        return partial(VisionModel, replace(self.spec, name=name, dtype=self._dtype))

    def release(self) -> None:
        if self._engine is not None:
            import torch

            self._engine = None
            gc.collect()
            if self._device != "cpu":
                getattr(torch, torch.device(self._device).type).empty_cache()

    @cached_property
    def _processor(self) -> "Processor":
        from holoeval.models.local.vision_inputs import Processor

        return Processor(self._checkpoint)


def runs_on_text_alone(checkpoint: Checkpoint) -> bool:
    """Some vision models also load as plain language models, which lets text take the fast path."""
    from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES

    return checkpoint.vision_type in MODEL_FOR_CAUSAL_LM_MAPPING_NAMES
