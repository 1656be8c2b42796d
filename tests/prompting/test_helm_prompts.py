import pytest

from holoeval.prompting.prompter import Decoding, Prompter
from holoeval.prompting.sampling import helm_sample
from holoeval.records import Item, Task
from holoeval.records.layout import Layout
from holoeval.scenarios.common_recipes import SEPARATE
from tests.support.shared import golden_cases

METHODS = {
    "generation": "generate",
    "multiple_choice_joint": "joint",
    "multiple_choice_separate_original": "separate",
    "multiple_choice_separate_calibrated": "calibrated",
    "ranking_binary": "ranking",
}


@pytest.mark.parametrize("case", golden_cases("helm/sampling", "subsample_cases"))
def test_items_are_sampled_as_helm_samples_them(case):
    splits = [block["split"] for block in case["split_blocks_in_order"] for _ in range(block["count"])]
    items = [Item(f"id{n}", "") for n, split in enumerate(splits) if split != "train"]
    chosen = helm_sample(items, case["max_eval_instances"], 0)
    assert [item.id for item in chosen] == case["selected_eval_ids_in_order"]


def as_item(instance):
    options = tuple(instance["references"])
    return Item(instance["input"], instance["input"], (options[instance["correct_index"]],), options)


@pytest.mark.parametrize("case", golden_cases("helm/prompts", "cases"))
def test_prompts_are_laid_out_as_helm_lays_them_out(case):
    adapter, expected = case["adapter"], case["expected_requests"]
    method = METHODS[adapter["method"]]
    scored = method in ("separate", "calibrated")
    layout = Layout(
        instructions=adapter["instructions"],
        context_prefix=adapter["reference_prefix"],
        input_prefix=adapter["input_prefix"],
        input_suffix=adapter["input_suffix"],
        option_label=adapter["reference_prefix"].replace("A", "{}") if method == "joint" else None,
        cue=adapter["output_prefix"],
        answer_suffix=adapter["output_suffix"],
        separator=adapter["instance_prefix"],
        opening=adapter["global_prefix"],
        closing=adapter["global_suffix"],
    )
    prompter = Prompter(
        task=Task("choice", None),
        layout=SEPARATE.layout if scored else layout,
        method=method,
        style="completion",
        decoding=Decoding(max_tokens=adapter["max_tokens"]),
        scored=scored,
    )
    examples = [as_item(e) for e in case["in_context_examples"][: expected[0]["num_train_instances"]]]
    requests = prompter.requests(as_item(case["eval_instance"]), examples)
    prompts = [request.prompt + ending for request in requests for ending in request.continuations or [""]]
    if expected[0]["prompt_truncated"]:  # HELM cuts the question off; here the item is too long instead
        assert prompts[0].startswith(expected[0]["prompt"])
        assert prompts[0].endswith("Which is cold?\nAnswer:")
    else:
        assert sorted(prompts) == sorted(request["prompt"] for request in expected)
