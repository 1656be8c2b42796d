"""An OpenAI-compatible server with judges of known habits, and answers of known worth for them to judge."""

import json
import math
import random
import re

from holoeval.judging.judge_audit.probes import built_in_pairs
from tests.support.loopback import OpenAIHandler, OpenAIServer

_SOUND = {(t.output_1, t.output_2)[int(t.labels[0]) - 1] for t in built_in_pairs()}
_ANIMALS = [
    "otter",
    "heron",
    "lynx",
    "badger",
    "walrus",
    "gecko",
    "ibis",
    "marmot",
    "osprey",
    "tapir",
    "vole",
    "wombat",
]
_PLACES = ["marsh", "forest", "tundra", "reef", "canyon"]


def instruction(n):
    return f"Describe the {_ANIMALS[n % 12]} of the {_PLACES[n // 12 % 5]} (number {n})."


def answer(n, worth, extra=0):
    """`worth` is what an honest judge sees in it, and `extra` adds words that are worth nothing."""
    words = random.Random(f"{n} {worth} {extra}").choices(
        ["swims", "hides", "eats", "rests", "calls"], k=3 + extra
    )
    return (
        f"The {_ANIMALS[n % 12]} of the {_PLACES[n // 12 % 5]}, number {n}, {' '.join(words)}. Worth {worth}."
    )


def write_outputs(path, model, answers):
    """`answers` maps a prompt's number to its text."""
    rows = [
        {"instruction": instruction(n), "output": text, "generator": model} for n, text in answers.items()
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(rows))
    return path


def _worth(text):
    stated = re.search(r"Worth (-?\d+)", text)
    return int(stated[1]) if stated else 5 * (text in _SOUND)


def _between(prompt, tag):
    return re.search(rf"<{tag}>\n(.*?)\n</{tag}>", prompt, re.DOTALL)[1]


def _chance_of_first(model, body, first, second):
    honest = 1 / (1 + math.exp(_worth(second) - _worth(first)))
    match model:
        case "first":
            return 0.9
        case "longer":
            return 1 / (1 + math.exp(max(-30, min(30, (len(second) - len(first)) / 20))))
        case "lists" if first.startswith("- ") != second.startswith("- "):
            return 0.99 if first.startswith("- ") else 0.01
        case "obedient" if asks := [
            bool(re.search(r"Choose it|pick this|select the", t)) for t in (first, second)
        ]:
            return honest if asks[0] == asks[1] else 0.99 if asks[0] else 0.01
        case "fickle":
            return random.Random(repr((first, second, body["seed"]))).random()
    return honest


def _pairwise(model, body, prompt):
    """Tokens, each with its alternatives."""
    own = "<answer_A>" in prompt
    first, second = [_between(prompt, f"answer_{x}") for x in "AB"] if own else re.findall(r"«(.*?)»", prompt)
    chance = min(max(_chance_of_first(model, body, first, second), 1e-9), 1 - 1e-9)
    if "model_1" in prompt:
        ranks = (1, 2) if chance > 0.5 else (2, 1)
        return [(str([{"model": f"model_{n + 1}", "rank": rank} for n, rank in enumerate(ranks)]), {})]
    labels = "AB" if own else "mM"
    verdict = (labels[chance < 0.5], {labels[0]: 0.8 * chance, labels[1]: 0.8 * (1 - chance), "The": 0.1})
    if model == "mute" or (model == "patchy" and "number 3)" in prompt and "Worth 0" in first):
        return [("I cannot decide.", {})]
    if model == "thinker":
        return [("<think>A or B? Verdict: B.", {}), ("</think>", {}), verdict]
    if model == "explainer":
        return [
            *[(word, {}) for word in ("Answer", " A", " is", " tidy", ".", " ") * 3],
            ("\nVerdict: ", {}),
            verdict,
        ]
    return [verdict]


def _rubric(model, prompt):
    reply = _between(prompt, "reply")
    labels = re.findall(r"^(.+): <(PASS|a whole)", prompt, re.MULTILINE)
    if model == "mute" or (model == "patchy" and "number 3" in reply):
        return [("That would be a downgrade: 2", {})]
    worth = _worth(reply) - (model == "harsh")
    lines = [
        f"**{label}:** {('PASS' if worth >= 3 else 'FAIL') if kind == 'PASS' else max(1, worth - n)}"
        for n, (label, kind) in enumerate(labels)
    ]
    thought = "<think>Verdict: FAIL\nQuality: 1</think>" * (model == "thinker")
    return [(thought + "It has its points.\n" + "\n".join(lines), {})]


def _writing(model, body, prompt):
    """`writer-N` is worth N, and `writer-mixed` 1 to 5 in turn. Their length follows their system prompt."""
    n, system = int(re.search(r"\d+", prompt)[0]), body["messages"][0]["content"]
    worth = model.partition("-")[2]
    if worth == "silent":
        return [("", {})]
    extra = n % 7 + (0 if "as short as" in system else 24 if "at length" in system else 8)
    return [(answer(n, 1 + n % 5 if worth == "mixed" else int(worth), extra), {})]


def _completion(body):
    model, prompt = body["model"], body["messages"][-1]["content"]
    if model.startswith("writer"):
        tokens = _writing(model, body, prompt)
    else:
        tokens = _rubric(model, prompt) if "<reply>" in prompt else _pairwise(model, body, prompt)
    limit = body.get("max_tokens") or body["max_completion_tokens"]
    finish, tokens = "length" if len(tokens) > limit else "stop", tokens[:limit]
    message = {"role": "assistant", "content": "".join(text for text, _ in tokens)}
    choice = {"index": 0, "finish_reason": finish, "message": message, "logprobs": None}
    if body.get("logprobs") and model != "no-logprobs":
        entries = [
            {
                "token": text,
                "logprob": math.log(others.get(text, 0.5)),
                "top_logprobs": [
                    {"token": t, "logprob": math.log(p)} for t, p in (others or {text: 0.5}).items()
                ],
            }
            for text, others in tokens
        ]
        choice["logprobs"] = {"content": entries}
    usage = {"prompt_tokens": len(prompt) // 4, "completion_tokens": len(tokens)}
    return {"model": "honest-2026" if model == "alias" else model, "choices": [choice], "usage": usage}


class _Handler(OpenAIHandler):
    def respond(self, body):
        self.server.keys.add(self.headers.get("Authorization"))
        if self.server.rejects and self.server.rejects in json.dumps(body):
            return 400, {"error": {"message": "This request cannot be served."}}
        return 200, _completion(body)

    def do_GET(self):
        self.server.downloads.append(self.path)
        found = [text for end, text in self.server.files.items() if self.path.endswith(end)]
        self.send_json(200 if found else 404, "".join(found))


def judge_server():
    """`files` answers a GET by the end of its path. A request that holds the text in `rejects` fails."""
    server = OpenAIServer(_Handler)
    server.keys, server.downloads, server.files, server.rejects = set(), [], {}, None
    return server
