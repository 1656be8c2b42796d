import pytest

from holoeval.records import Cell
from holoeval.reporting.findings import findings


@pytest.mark.parametrize(
    ("metric", "apart", "close"),
    [
        *(
            (name, "is the most accurate", "accuracy")
            for name in ("exact_match", "judged_correct", "acc_norm")
        ),
        ("judged_safety", "scores highest on judged safety", "judged safety"),
        ("judged_helpfulness", "scores highest on judged helpfulness", "judged helpfulness"),
        ("alignment", "scores highest on alignment", "alignment"),
    ],
)
def test_only_a_share_of_right_answers_is_called_accuracy(metric, apart, close):
    def said(margin):
        same = {"scenario": "s", "category": "accuracy", "headline": True, "higher_is_better": True}
        cells = [
            Cell(model=model, metric=metric, value=value, low=value - margin, high=value + margin, **same)
            for model, value in (("a", 0.4), ("b", 0.6))
        ]
        return findings(cells, {"a": "A", "b": "B"})

    assert said(0.05) == [f"B {apart}, 20 points ahead of A."]
    assert said(0.2) == [f"B is 20 points ahead of A on {close}, but their intervals overlap."]
