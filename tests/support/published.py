"""AlpacaEval's published verdicts and tables, read in place from the shared data folder."""

import csv
import gzip
import json
from collections import defaultdict


def table_flags(data):
    return [
        *("--prompts", data / "instructions.json.gz"),
        *("--difficulty", data / "instruction_difficulty.csv.gz"),
        *("--anchor", data / "anchor_rows.csv.gz"),
    ]


def read_json(path):
    return json.loads(gzip.decompress(path.read_bytes()))


def read_csv(path):
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def published_rows(data):
    """Annotations for 39 models. Only their lengths are kept, so the reference's text is fitted to each."""
    prompts = read_json(data / "instructions.json.gz")
    rows = defaultdict(list)
    for row in read_csv(data / "preferences_v2.csv.gz"):
        prompt, length = prompts[int(row["index"])], int(row["len_model"])
        reference = prompt["gpt4_1106_preview"]
        fitted = ((reference + " ") * (length // len(reference) + 1))[: max(0, length - 1)] + "." * (
            length > 0
        )
        rows[row["model"]].append(
            {
                "instruction": prompt["instruction"],
                "output_1": reference,
                "generator_1": "gpt4_1106_preview",
                "output_2": reference if row["model"] == "gpt4_1106_preview" else fitted,
                "generator_2": row["model"],
                "annotator": "weighted_alpaca_eval_gpt4_turbo",
                "preference": float(row["preference"]) if row["preference"] else None,
            }
        )
    return rows


def write_upstream_anchor(data, path):
    """The anchor in the layout of alpaca-eval's df_gamed.csv, which holds the difficulties too."""
    columns = [
        "preference",
        "index",
        "std_delta_len",
        "instruction_difficulty",
        "not_gamed_baseline",
        "model",
    ]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, columns, extrasaction="ignore")
        writer.writeheader()
        for row in read_csv(data / "anchor_rows.csv.gz"):
            writer.writerow(row | {"preference": row["surrogate_target"], "not_gamed_baseline": False})
    return path
