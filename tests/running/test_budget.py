import asyncio

import pytest

from holoeval.models.base import TryAgain
from holoeval.models.prices import Price
from holoeval.records import Failure, IncompleteError, InputError, Reply, Usage
from holoeval.running.database import Database
from holoeval.running.runner import Runner
from tests.running.simulation import Server, Simulated, ask, questions, run, simulate

PRICES = {"sim": Price(1000, 2000), "judge": Price(1000, 2000)}
EACH = 0.03  # ten tokens in and ten out


def until_stopped(models, requests, cap, database=None):
    async def main():
        async with Runner(database or Database.in_memory(), max_cost=cap, prices=PRICES) as runner:
            with pytest.raises(IncompleteError, match="--max-cost"):
                await asyncio.gather(*(runner.answer(model, requests) for model in models))
        return runner.counts

    return simulate(main())


def test_the_cap_covers_every_model_and_most_of_it_is_used():
    models = [Simulated(), Simulated(Server(1.0), name="judge", endpoint="http://judge.test")]
    counts = until_stopped(models, questions(2000), 30.0)
    billed = EACH * sum(len(model.server.arrivals) for model in models)
    assert 29.9 < billed <= 30
    assert counts.spent == pytest.approx(billed)


def test_replies_that_use_all_they_may_stay_within_the_cap():
    def longest(request, attempt):
        return Reply(usage=Usage(len(request.prompt.encode()) + 7, 500))

    class Reasoner(Simulated):
        def output_limit(self, request):
            return 500

    requests = [ask("語" * 300 + str(number)) for number in range(300)]
    assert 98 < until_stopped([Reasoner(script=longest)], requests, 100.0).spent <= 100


def test_a_server_that_bills_more_than_it_was_sent_stays_within_the_cap():
    model = Simulated(script=lambda request, attempt: Reply(usage=Usage(1000, 100)))
    assert 98 < until_stopped([model], questions(500), 100.0).spent <= 100


def test_a_run_that_fits_is_not_stopped_by_its_reservations():
    _, counts, _ = run(Simulated(), questions(1000), max_cost=1000 * EACH + 0.1, prices=PRICES)
    assert counts.spent == pytest.approx(1000 * EACH)


def test_reused_replies_cost_nothing():
    database = Database.in_memory()
    first = until_stopped([Simulated()], questions(150), 3.0, database)
    _, second, _ = run(Simulated(), questions(150), database, max_cost=3.0, prices=PRICES)
    assert second.reused == first.sent
    assert second.spent == pytest.approx(EACH * (150 - first.sent))
    assert run(Simulated(), questions(150), database, max_cost=0.0)[1].spent == 0


@pytest.mark.parametrize("kind", ["fault", "stall"])
def test_attempts_that_broke_off_count_against_the_cap(kind):
    model = Simulated(Server(faults=0.3, kinds=[kind]))
    until_stopped([model], questions(500), 3.0)
    assert EACH * len(model.server.arrivals) <= 3


def test_unusable_replies_count_against_the_cap():
    model = Simulated(script=lambda r, n: Failure("failed", "empty") if r.prompt[-1] in "258" else None)
    until_stopped([model], questions(500), 3.0)
    assert EACH * len(model.server.arrivals) <= 3


def test_refusals_do_not_count_against_the_cap():
    assert until_stopped([Simulated(Server(faults=0.3))], questions(500), 3.0).spent > 2.9


def test_a_billed_attempt_is_counted_though_its_reply_is_discarded():
    def cut_off(request, attempt):
        if attempt == 1:
            raise TryAgain("adjusted", "cut off", usage=Usage(10, 10))

    assert run(Simulated(script=cut_off), questions(5), prices=PRICES)[1].spent == pytest.approx(10 * EACH)


def test_a_reply_with_no_usage_is_not_free():
    model = Simulated(script=lambda request, attempt: Reply())
    assert until_stopped([model], questions(500), 3.0).sent < 3 / EACH


def test_an_unknown_price_is_not_free():
    assert run(Simulated(), questions(3))[1].spent is None
    model = Simulated()
    with pytest.raises(InputError, match="--prices"):
        run(model, questions(3), max_cost=100.0)
    assert not model.attempts


def test_an_unbilled_model_runs_under_any_cap():
    model = Simulated()
    model.billed = False
    assert run(model, questions(30), max_cost=0.0)[1].spent == 0


@pytest.mark.parametrize("cap", [-1.0, float("nan")])
def test_a_cap_must_be_an_amount(cap):
    with pytest.raises(InputError, match="--max-cost"):
        Runner(Database.in_memory(), max_cost=cap)
