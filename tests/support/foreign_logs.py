"""Small logs in the forms that HELM, lm-eval and Inspect write."""

import json
from statistics import fmean, stdev

from holoeval.importers.files import zipfile

TIME = "2026-01-02T03-04-05.678"


def write(path, document):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document, indent=1))
    return path


def cells(document):
    return {(cell["category"], cell["metric"]): cell for cell in document["cells"]}


def headline(document, category="accuracy"):
    (cell,) = (cell for cell in document["cells"] if cell["headline"] and cell["category"] == category)
    return cell


def lm_eval_run(folder, model, scores, *, logged=None, shots=0, question="Q", arguments="", choice=False):
    """The task `sums`. A second filter accepts every reply."""
    results, rows = {"alias": "sums"}, []
    for name, values in {"strict": scores, "loose": [1] * len(scores)}.items():
        results[f"acc,{name}"] = fmean(values)
        results[f"acc_stderr,{name}"] = stdev(values) / len(values) ** 0.5
        for place, value in enumerate(values[:logged]):
            prompt, reply = f"{model} {question}{place}", "1" if scores[place] else "2"
            asked = [" yes", " no"] if choice else [{"until": []}]
            rows.append(
                {
                    "doc_id": place,
                    "doc": {"q": f"{question}{place}"},
                    "target": "1",
                    "arguments": {
                        f"gen_args_{n}": {"arg_0": prompt, "arg_1": a} for n, a in enumerate(asked)
                    },
                    "resps": [[["-2.0", "False"]], [["-0.5", "True"]]] if choice else [[reply]],
                    "filtered_resps": [reply],
                    "filter": name,
                    "metrics": ["acc"],
                    "acc": value,
                }
            )
    document = {
        "results": {"sums": results},
        "configs": {"sums": {"output_type": "multiple_choice" if choice else "generate_until"}},
        "n-shot": {"sums": shots},
        "n-samples": {"sums": {"effective": len(scores)}},
        "config": {"model_args": f"pretrained={model},{arguments}"},
        "model_name": model,
    }
    path = write(folder / f"results_{TIME}.json", document)
    samples = folder / f"samples_sums_{TIME}.jsonl"
    if rows:
        samples.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path, samples


def inspect_log(grades, accuracy, *, status="success", reducer=None):
    """`grades` has a string for each sample, with a letter for each epoch."""
    samples = [
        {
            "id": place,
            "epoch": epoch,
            "input": f"Q{place}",
            "target": "yes",
            "messages": [
                {"role": "user", "content": "attachment://a"},
                {"role": "assistant", "content": "r"},
            ],
            "output": {
                "choices": [{"message": {"role": "assistant", "content": [{"text": f"said {grade}"}]}}]
            },
            "scores": {"graded": {"value": grade}, "size": {"value": {"words": 2.0 * place}}},
            "attachments": {"a": f"Please: Q{place}"},
        }
        for place, epochs in enumerate(grades, 1)
        for epoch, grade in enumerate(epochs, 1)
    ]
    words = {"name": "words", "scorer": "size", "metrics": {"mean": {"value": len(grades) + 1}}}
    graded = {"name": "graded", "scorer": "graded", "metrics": {"accuracy": {"value": accuracy}}}
    results = {
        "completed_samples": len(samples),
        "scores": [each | {"reducer": reducer} for each in (words, graded)],
        "headline": {"scorer": "graded", "metric": "accuracy"},
    }
    spec = {
        "task": "quiz",
        "model": "mock/m",
        "dataset": {"sample_ids": list(range(1, len(grades) + 1))},
        "config": {"epochs": len(grades[0])},
    }
    return {"status": status, "eval": spec, "samples": samples} | (
        {"results": results} if status == "success" else {}
    )


def write_eval(path, log, method=zipfile.ZIP_ZSTANDARD):
    header = {key: value for key, value in log.items() if key != "samples"}
    with zipfile.ZipFile(path, "w", method) as archive:
        archive.writestr("_journal/start.json", json.dumps({"eval": log["eval"], "plan": {}}))
        for sample in log["samples"]:
            archive.writestr(f"samples/{sample['id']}_epoch_{sample['epoch']}.json", json.dumps(sample))
        if log["status"] != "started":
            archive.writestr("header.json", json.dumps(header))
    return path


def stat(name, mean, split="valid", /, **perturbation):
    return {
        "name": {"name": name, "split": split, "perturbation": perturbation or None},
        "count": 1,
        "mean": mean,
    }


def helm_run(suite, model, scores, with_typos, more=()):
    """BoolQ, whose main metric is quasi_exact_match on the valid split."""
    folder, main, typos = suite / f"boolq-{model}", "quasi_exact_match", {"name": "typos", "robustness": True}
    worst = fmean(map(min, scores, with_typos))
    spec = {
        "adapter_spec": {"model": model, "method": "generation"},
        "scenario_spec": {},
        "groups": ["boolq"],
    }
    write(folder / "run_spec.json", spec | {"name": f"boolq:model={model},stop=none"})
    stats = [
        stat(main, 0.125, "test"),
        stat("exact_match", 0.0),
        stat(main, fmean(scores)),
        stat("num_instances", len(scores)),
        stat(main, worst, **typos, computed_on="worst"),
        stat(main, worst, **typos | {"name": "robustness"}, computed_on="worst"),
    ]
    fairness = stat(main, fmean(scores), name="fairness", fairness=True, computed_on="worst")
    write(folder / "stats.json", [*stats, fairness, *more])
    instances, states = [], []
    for perturbation, values in ((None, scores), (typos, with_typos)):
        for place, value in enumerate(values):
            key, text = f"id{place}", f"{'Qq' if perturbation else 'Q'}{place}"
            instances.append({"instance_id": key, "perturbation": perturbation, "stats": [stat(main, value)]})
            references = [{"output": {"text": "Yes"}, "tags": ["correct"]}]
            instance = {"id": key, "split": "valid", "input": {"text": text}, "references": references}
            states.append(
                {
                    "instance": instance | {"perturbation": perturbation},
                    "request": {"prompt": f"{text}\nAnswer:"},
                    "result": {"completions": [{"text": " Yes" if value else " No"}]},
                }
            )
    write(folder / "per_instance_stats.json", instances)
    write(folder / "scenario_state.json", {"request_states": states})
    return folder
