"""Local models, in their thread."""

import asyncio
import threading
import time

import pytest

from holoeval.models.base import BatchModel
from holoeval.models.spec import ModelSpec
from holoeval.records import Failure, InputError, Reply, Text
from holoeval.running.database import Database
from holoeval.running.replies import ReplyStore
from holoeval.running.runner import Runner
from tests.running.simulation import Server, Simulated, ask, questions


class Local(BatchModel):
    """Answers last request first. `before(count)` runs ahead of each reply."""

    chat = False

    def __init__(self, name="local", before=lambda count: None, log=None):
        self.spec = ModelSpec(label=name, provider="test", name=name)
        self.identity = name
        self.before = before
        self.log = [] if log is None else log
        self.threads = set()

    def answer_all(self, requests):
        self.log.append((self.identity, len(requests)))
        self.threads.add(threading.current_thread())
        for count, (position, request) in enumerate(reversed(list(enumerate(requests)))):
            self.before(count)
            yield (
                position,
                Failure("too_long", "") if request.prompt == "long" else Reply((Text(request.prompt),)),
            )

    def release(self):
        self.log.append((self.identity, "released"))


def within_runner(work, database=None):
    async def main():
        async with Runner(database or Database.in_memory(), max_cost=0.0) as runner:
            return await asyncio.wait_for(work(runner), 60)

    return asyncio.run(main())


def test_results_come_in_order_and_too_long_counts_nowhere():
    async def work(runner):
        return await runner.answer(Local(), [ask("a"), ask("long"), ask("b"), ask("a")]), runner.counts

    results, counts = within_runner(work)
    assert [answered.reply_id and answered.result.text for answered in results] == ["a", None, "b", "a"]
    assert (counts.planned, counts.sent, counts.failed, counts.spent) == (2, 2, 0, 0)


def test_models_take_turns_in_one_thread_with_all_that_waits_for_them():
    log = []
    one, two = Local("one", log=log), Local("two", log=log)

    async def work(runner):
        await asyncio.gather(
            *(runner.answer(model, questions(3, sample=n)) for n in (0, 1) for model in (one, two))
        )
        runner.release(one)
        await runner.answer(two, questions(4))

    within_runner(work)
    assert log == [("one", 6), ("two", 6), ("one", "released"), ("two", 1), ("two", "released")]
    (thread,) = one.threads | two.threads
    assert not thread.is_alive()


def test_a_local_model_and_a_server_work_side_by_side():
    served = threading.Event()
    remote = Simulated(Server(0.0))
    remote.billed = False

    async def work(runner):
        local = asyncio.create_task(runner.answer(Local(before=lambda _: served.wait(60)), questions(2)))
        await runner.answer(remote, questions(20))
        assert not local.done()
        served.set()
        return await local

    assert len(within_runner(work)) == 2


def test_cancelling_interrupts_an_endless_batch_and_keeps_what_it_yielded():
    def grind(count):
        while count == 3:
            time.sleep(0.001)

    database, model = Database.in_memory(), Local(before=grind)

    async def work(runner):
        answering = asyncio.create_task(runner.answer(model, questions(10)))
        while ReplyStore(database).last_id() < 3:  # noqa: ASYNC110 - the store has no event to wait for
            await asyncio.sleep(0.001)
        answering.cancel()

    within_runner(work, database)
    assert not any(thread.is_alive() for thread in model.threads)
    assert ReplyStore(database).last_id() == 3


def test_an_error_in_a_batch_comes_out_after_its_replies_are_stored():
    def fail(count):
        if count == 3:
            raise InputError("out of memory")

    database = Database.in_memory()
    with pytest.raises(InputError, match="out of memory"):
        within_runner(lambda runner: runner.answer(Local(before=fail), questions(10)), database)
    assert ReplyStore(database).last_id() == 3


def test_a_model_that_skips_a_request_is_an_error_not_a_hang():
    class Forgetful(Local):
        def answer_all(self, requests):
            yield 0, Reply()

    with pytest.raises(RuntimeError, match="without a result"):
        within_runner(lambda runner: runner.answer(Forgetful(), questions(2)))
