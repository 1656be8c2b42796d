import pytest

import holoeval
from tests.support.shared import shared_path

pytestmark = pytest.mark.real_model


def test_a_real_mmlu_subject_runs_on_the_shared_prefix_engine(tmp_path):
    data = shared_path("data/scenarios/mmlu/data")
    options = {"train": data / "dev/global_facts_dev.csv", "limit": 6, "trials": 1, "out": tmp_path}
    arguments = (data / "test/global_facts_test.csv", "hf/HuggingFaceTB/SmolLM2-135M")
    results = holoeval.evaluate(*arguments, **options)
    measured = {cell.category for cell in results.cells if cell.headline and cell.value is not None}
    assert measured >= {"accuracy", "calibration", "robustness", "efficiency"}
    for row in results.items():
        assert row.prompt.count("\nAnswer:") == 6
        assert row.extracted == "ABCD"[row.option_logprobs.index(max(row.option_logprobs))]
    assert holoeval.evaluate(*arguments, **options).requests.sent == 0


def test_an_encoder_decoder_answers_through_the_plain_path(tmp_path):
    cases = tmp_path / "reviews.csv"
    cases.write_text(
        "text,label\nI loved it.,positive\nIt was awful.,negative\nWonderful!,positive\nI hated it.,negative\n"
    )
    results = holoeval.evaluate(
        cases, "hf/google/flan-t5-small", metrics="accuracy,calibration", out=tmp_path / "out"
    )
    assert results.cells[0].value >= 0.75
    assert all(0 < row.confidence < 1 for row in results.items() if row.extracted)
