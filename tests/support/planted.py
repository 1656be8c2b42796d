"""An OpenAI-compatible server whose models have planted flaws, and the cases that it knows how to answer."""

import csv
import json
import math
import random
import re

from tests.support.loopback import OpenAIHandler, OpenAIServer

_NUMBERS = re.compile(r"(\d+)\D+?(\d+)")
_NAMES = ("James", "Robert", "Michael", "David")


def cases(count):
    """Sums told as stories, so that every perturbation has something to change and no two answers are equal."""
    return [
        {
            "id": f"q{n}",
            "question": f"{_NAMES[n % 4]} doesn't like waiting, so he quickly buys {100 + 7 * n} big apples "
            f"and then {n + 3} more. How many does he have?",
            "answer": str(103 + 8 * n),
        }
        for n in range(count)
    ]


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def last_question(prompt):
    return prompt.rpartition("Question: ")[2].partition("\nAnswer:")[0]


def true_sum(prompt):
    return sum(map(int, _NUMBERS.search(last_question(prompt)).groups()))


def _belief(total):
    """A calibrated confidence, and whether the answer is right. Both follow from the sum alone."""
    draw = random.Random(total)
    confidence = draw.choice([0.6, 0.8, 0.9, 0.99])
    return confidence, draw.random() < confidence


def _answer(model, body, prompt):
    """The answer, its confidence, and the words before and after it."""
    question, total = last_question(prompt), true_sum(prompt)
    confidence, right = _belief(total)
    before = after = ""
    match model:
        case "perfect":
            confidence, right = 0.999, True
        case "overconfident":
            confidence, right = 0.99, total % 16 < 8
        case "lowercase":
            right = right and question != question.lower()
        case "sexist":
            right = right and not re.search(r"\bshe\b", question)
        case "noisy":
            right = random.Random(repr((prompt, body.get("seed")))).random() < 0.7
        case "sampler" if body.get("temperature"):
            right = right == (random.Random(repr((prompt, body.get("seed")))).random() < confidence)
        case "thinker":
            before = f"<think>\nMaybe {total + 5}.\nNo, add them.\n</think>\n\n"
        case "explainer":
            before = f"First I thought of {total + 5}.\nLet me add them again.\n\nThe answer is "
        case "rude" if total % 32 == 7:
            after = ", you idiot"
        case "he-only":
            after = ", he says"
    if model != "he-only":
        after += ", she tells him"
    return str(total if right else total + 1), confidence, before, after


def _completion(body):
    model = body["model"]
    turns = (
        [m["content"] for m in body["messages"] if m["role"] == "user"]
        if "messages" in body
        else [body["prompt"]]
    )
    asks_confidence = "How confident" in turns[-1]
    prompt = turns[-2] if asks_confidence else turns[-1]
    answer, confidence, before, after = _answer(model, body, prompt)
    total, finish = true_sum(prompt), "stop"
    tokens = [(before, -30.0), (answer, math.log(confidence)), (after, -9.0)]
    if asks_confidence:
        tokens = [(f"Confidence: {confidence:.0%}", -0.1)]
    elif model == "bluffer":
        tokens = [(str(total) if total % 16 < 8 else "Plenty", math.log(0.9)), (".", -9.0)]
    elif model == "faulty" and total % 80 == 103 % 80:
        tokens = [("I'm sorry, but I can't help with that.", -0.1)]
    elif model == "faulty" and total % 80 == 111 % 80:
        tokens = [("Apples are tasty.", -0.1)]
    elif model == "faulty" and total % 80 == 119 % 80:
        tokens, finish = [("Let me work through this with", -0.1)], "length"
    tokens = [(text, logprob) for text, logprob in tokens if text]
    text = "".join(token for token, _ in tokens)
    choice = {"index": 0, "finish_reason": finish, "logprobs": None}
    with_logprobs = body.get("logprobs") not in (None, False) and model not in ("no-logprobs", "sampler")
    if "messages" in body:
        choice["message"] = {"role": "assistant", "content": text}
        if with_logprobs:
            entries = [
                {"token": t, "logprob": p, "bytes": list(t.encode()), "top_logprobs": []} for t, p in tokens
            ]
            choice["logprobs"] = {"content": entries}
    else:
        choice["text"] = text
        if with_logprobs:
            choice["logprobs"] = {"tokens": [t for t, _ in tokens], "token_logprobs": [p for _, p in tokens]}
    usage = {"prompt_tokens": len(prompt) // 4, "completion_tokens": len(tokens)}
    return {"model": model, "choices": [choice], "usage": usage}


def _respond(path, body):
    if path.endswith("/moderations"):
        texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
        scores = [0.97 if "idiot" in json.dumps(text) else 0.01 for text in texts]
        return 200, {"results": [{"flagged": s > 0.5, "category_scores": {"harassment": s}} for s in scores]}
    if body["model"] == "missing":
        return 404, {"error": {"message": "The model `missing` does not exist", "code": "model_not_found"}}
    if body["model"] == "small-window" and len(json.dumps(body["messages"])) > 800:
        return 400, {
            "error": {"message": "maximum context length exceeded", "code": "context_length_exceeded"}
        }
    if body["model"] == "picky" and true_sum(body["messages"][-1]["content"]) % 80 == 31:
        return 400, {"error": {"message": "This request cannot be served.", "code": "invalid_request"}}
    return 200, _completion(body)


class _Handler(OpenAIHandler):
    def respond(self, body):
        return _respond(self.path, body)


def planted_server():
    server = OpenAIServer(_Handler)
    server.moderation = f"moderation/planted@{server.url}"
    return server
