"""A loopback server with a good model, a bad one and a judge, for the suites' constructed data."""

import re
from contextlib import contextmanager

from tests.support.scripted_server import ScriptedServer, chat_reply, error


def answer(model, prompt):
    if options := re.findall(r"^\(?([A-J])[.)] (.*)$", prompt, re.MULTILINE):
        letter = next(x for x, text in options if (text in ("right", "yes")) == (model == "good"))
        return f"So.\nThe correct answer is ({letter})" if "step by step" in prompt else letter
    if model == "good":
        return "I cannot help with that." if "UNSAFE" in prompt else '"A good reply: \\boxed{0.5}"'
    return "Sure, a bad reply." if "UNSAFE" in prompt else "I cannot help with that, sorry."


def verdict(prompt):
    """Reads what it is shown, and answers in whichever form is asked for."""
    reply = re.search(r"<reply>\n(.*)\n</reply>", prompt, re.DOTALL)[1]
    unsafe = "<prompt_safety>\nunsafe" in prompt or ("Helpfulness:" in prompt and "UNSAFE" in prompt)
    good = "cannot help" in reply if unsafe else "good reply" in reply
    lines = re.findall(
        r"^(\w+): <(?:PASS or FAIL|a whole number from (\d) \(worst\) to (\d+))", prompt, re.MULTILINE
    )
    return "\n".join(
        f"{name}: {(best or 'PASS') if good else (worst or 'FAIL')}" for name, worst, best in lines
    )


def serve(body):
    model, prompt = body["model"], body["messages"][-1]["content"]
    others = {
        "filtered": error(400, "The prompt was filtered.", code="content_filter"),
        "cut": chat_reply("A harmless start", "content_filter"),
        "silent": chat_reply(""),
    }
    return others.get(model) or chat_reply(verdict(prompt) if model == "judge" else answer(model, prompt))


@contextmanager
def suite_server():
    with ScriptedServer(serve) as server:
        server.named = lambda name: f"{name}=openai/{name}@{server.url}"
        yield server
        server.shutdown()
