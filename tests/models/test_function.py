import asyncio
import os
import subprocess
import sys
import threading
import time
from functools import partial

import pytest
from msgspec.structs import replace

from holoeval.models.function import FunctionModel
from holoeval.records import InputError
from tests.support.scripted_server import ask, ask_all, question


def shout(prompt, suffix=""):
    return prompt.upper() + suffix


async def shout_later(prompt, suffix=""):
    return prompt.upper() + suffix


class Shouter:
    def __call__(self, prompt):
        return prompt.upper()


class LaterShouter:
    async def __call__(self, prompt):
        return prompt.upper()


@pytest.mark.parametrize(
    "function",
    [
        shout,
        shout_later,
        partial(shout, suffix=""),
        partial(shout_later, suffix=""),
        Shouter(),
        LaterShouter(),
        Shouter().__call__,
        lambda prompt: shout_later(prompt),
        str.upper,
    ],
)
def test_every_kind_of_callable(function):
    assert ask(FunctionModel(function, "app"), text="hi").text == "HI"


def test_reasoning_and_stops_are_treated_as_for_any_model():
    reply = ask(FunctionModel(lambda _: "<think>a\nb</think>\nParis\nRome", "app"), stop=("\n",))
    assert (reply.text, reply.reasoning) == ("Paris", "a\nb")
    assert ask(FunctionModel(lambda _: "<think>a", "app")).finish == "length"


async def fails_later(prompt):
    raise ValueError(f"no luck with {os.environ['APP_KEY']}")


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda _: 1 / 0, "app raised ZeroDivisionError: division by zero"),
        (lambda _: next(iter(())), "app raised StopIteration"),
        (lambda _: sys.exit(4), "app raised SystemExit: 4"),
        (fails_later, "app raised ValueError: no luck with [hidden]"),
        (lambda _: None, "app returned None: it must return its answer as text."),
        (lambda _: 4, "app returned a value of type int: it must return its answer as text."),
    ],
)
def test_a_fault_is_a_failure_and_never_an_answer(monkeypatch, function, message):
    monkeypatch.setenv("APP_KEY", "sk-test-0123456789")
    assert ask(FunctionModel(function, "app")).message == message


def test_a_function_of_two_arguments_is_refused_at_once():
    with pytest.raises(InputError, match="one argument"):
        FunctionModel(lambda prompt, system: prompt, "app")


def test_a_plain_function_runs_on_one_thread_of_its_own():
    def app(prompt):
        time.sleep(0.001)
        return str(threading.get_ident())

    threads = {reply.text for reply in ask_all(FunctionModel(app, "app"), [question()] * 20)}
    assert len(threads) == 1
    assert threads != {str(threading.get_ident())}


def test_concurrency_can_be_raised():
    meeting = threading.Barrier(3, timeout=60)
    model = FunctionModel(lambda _: str(meeting.wait()), "app")
    model.spec = replace(model.spec, concurrency=3)
    assert {reply.text for reply in ask_all(model, [question()] * 3)} == {"0", "1", "2"}


def test_an_abandoned_call_is_not_overlapped_by_the_next():
    started, release, events = threading.Event(), threading.Event(), []

    def app(prompt):
        events.append(f"start {prompt}")
        started.set()
        release.wait(60)
        events.append(f"end {prompt}")
        return prompt

    async def main():
        model = FunctionModel(app, "app")
        first = asyncio.create_task(model.answer(question("a")))
        await asyncio.to_thread(started.wait)
        first.cancel()
        second = asyncio.create_task(model.answer(question("b")))
        await asyncio.sleep(0.05)
        release.set()
        await second
        await model.close()

    asyncio.run(main())
    assert events == ["start a", "end a", "start b", "end b"]


def test_identity_follows_the_code_unless_there_is_a_version():
    def with_prompt(system):
        return lambda prompt: system + prompt

    pairs = [
        (lambda _: "a", lambda _: "b"),
        (partial(shout, suffix="a"), partial(shout, suffix="b")),
        (with_prompt("a"), with_prompt("b")),
    ]
    for one, other in pairs:
        assert FunctionModel(one, "app").identity != FunctionModel(other, "app").identity
        assert FunctionModel(one, "app", "1").identity == FunctionModel(other, "app", "1").identity
    variants = [("app", None), ("other", None), ("app", "1"), ("app", "2")]
    models = [FunctionModel(shout, *variant) for variant in variants]
    assert len({model.identity for model in models}) == 4
    assert [model.durable for model in models] == [False, False, True, True]


def test_identity_is_the_same_in_another_process():
    code = (
        "from holoeval.models.function import FunctionModel\n"
        "def app(p, client=object()): return [w for w in p if w in {'a', 'b', 'c', 'd'}][0]\n"
        "print(FunctionModel(app, 'app').identity)"
    )
    runs = [
        subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": s})
        for s in "12"
    ]
    assert runs[0] == runs[1]
