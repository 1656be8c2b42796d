"""The attempts in flight at one endpoint: which starts next, and what follows from each one's end."""

import asyncio
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from msgspec.structs import replace

from holoeval.models.base import TryAgain
from holoeval.records import Failure, Reply
from holoeval.running.capacity import Capacity, Stage
from holoeval.running.lane import Lane
from holoeval.running.ledger import Counts, Ticket
from holoeval.running.pace import Pace
from holoeval.running.patience import Latencies, back_off, is_exhausted

_TICK = 0.1
_SOLO_PATIENCE = 5.0
_CAUSES = {"overload": "refused as too many", "fault": "server faults", "unreachable": "failed connections"}


@dataclass(slots=True, eq=False)
class _Flight:
    """One attempt."""

    lane: Lane
    ticket: Ticket
    latencies: Latencies
    stage: Stage | None
    reserved: float
    tokens: int
    started: float
    """By the endpoint's own clock."""
    company: int = 1
    timed_out: bool = False


class Dispatcher:
    """`wake` asks the runner to save what has finished and then call `dispatch`; `stop` ends the run."""

    def __init__(
        self,
        address: str,
        ceiling: int,
        counts: Counts,
        wake: Callable[[], None],
        stop: Callable[[Exception], None],
    ) -> None:
        self.capacity = Capacity(ceiling)
        self.pace = Pace(address)
        self.lanes: deque[Lane] = deque()
        self.flights: dict[_Flight, asyncio.Task[None]] = {}
        self._counts = counts
        self._wake = wake
        self._stop = stop
        self._loop = asyncio.get_running_loop()
        self._alarm: asyncio.TimerHandle | None = None
        self._ticker: asyncio.TimerHandle | None = None
        # Counts ticks, not seconds: time in which this process was busy or asleep is not the server's.
        self._clock = 0.0
        self._saturated = False

    def dispatch(self) -> None:
        """Start every attempt that may start now."""
        self._saturated = False
        while lane := self._next_lane():
            if not lane.solos_left and len(self.flights) >= self.capacity.slots:
                self._saturated = True
                break
            if not (self._may_start(lane) and self._start(lane)):
                break
            self.lanes.rotate(-1)
        # An older flight has seen all that a newer one has, so the search can end early.
        for flight in reversed(self.flights):
            if flight.company >= len(self.flights) > 1:
                break
            flight.company = max(flight.company, len(self.flights))
        if self.flights and self._ticker is None:
            self._ticker = self._loop.call_later(_TICK, self._tick)

    async def close(self) -> None:
        for timer in (self._alarm, self._ticker):
            if timer is not None:
                timer.cancel()
        for task in self.flights.values():
            task.cancel()
        if self.flights:
            await asyncio.wait(self.flights.values(), timeout=2)
        for lane in self.lanes:
            lane.retries.summarise()

    def _next_lane(self) -> Lane | None:
        chosen = None
        for lane in self.lanes:
            if lane.ready():
                if lane.solos_left:
                    return lane
                chosen = chosen or lane
        return chosen

    def _may_start(self, lane: Lane) -> bool:
        # The newest flight may be another model's solo request.
        newest = next(reversed(self.flights), None)
        alone = lane.solos_left or self.pace.shut or (newest is not None and newest.lane.solos_left)
        if alone and self.flights:
            return len(self.flights) < self.capacity.slots and all(map(self._is_overdue, self.flights))
        if self.pace.next_start <= self._loop.time():
            return True
        self._saturated = self.capacity.rest > 0
        if self._alarm is not None:
            self._alarm.cancel()
        self._alarm = self._loop.call_at(self.pace.next_start, self._wake)
        return False

    def _is_overdue(self, flight: _Flight) -> bool:
        """Whether to stop waiting for it to leave the endpoint empty.

        Only the latency of other requests can show whether the very first one is slow or has stalled.
        """
        age = self._clock - flight.started
        if flight.latencies.replies:
            return age > flight.latencies.timeout(stalls=0) + 2 * _TICK
        return age > _SOLO_PATIENCE * len(self.flights) ** 2

    def _start(self, lane: Lane) -> bool:
        queue = lane.ready()
        if not queue or (reserved := lane.account.reserve(queue[0].request)) is None:
            return False
        ticket = queue.popleft()
        tokens = self.pace.start(lane.model, ticket.request, self._loop.time())
        latencies = lane.latencies(ticket.request)
        flight = _Flight(lane, ticket, latencies, self.capacity.send(), reserved, tokens, self._clock)
        self.flights[flight] = self._loop.create_task(self._fly(flight))
        return True

    def _tick(self) -> None:
        self._clock += _TICK
        self._ticker = self._loop.call_later(_TICK, self._tick) if self.flights else None
        for flight, task in self.flights.items():
            timeout = flight.lane.timeout or flight.latencies.timeout(flight.ticket.stalls)
            if self._clock - flight.started > timeout + _TICK and not flight.timed_out:
                flight.timed_out = True
                task.cancel()
        self._wake()

    async def _fly(self, flight: _Flight) -> None:
        try:
            await self._attempt(flight)
        except Exception as error:
            self._stop(error)
        finally:
            del self.flights[flight]
            self._wake()

    async def _attempt(self, flight: _Flight) -> None:
        started = self._loop.time()
        try:
            result = await flight.lane.model.answer(flight.ticket.request)
        except TryAgain as error:
            self._retry(flight, error)
        except asyncio.CancelledError:
            if not flight.timed_out:
                self._stop(RuntimeError(f"A request to {flight.lane.model.spec.label} was cancelled."))
                raise
            flight.ticket.stalls += 1
            self._retry(flight, TryAgain("fault", f"no reply in {self._loop.time() - started:.1f} seconds"))
        else:
            self._land(flight, result, self._loop.time() - started)

    def _land(self, flight: _Flight, result: Reply | Failure, seconds: float) -> None:
        lane = flight.lane
        if self.pace.shut and len(self.flights) == 1 and flight.company == 1:
            self.capacity.reopen()
        self.pace.responded()
        if isinstance(result, Failure):
            # A reply that could not be used may still have been billed.
            settle = lane.account.refund if result.cause == "too_long" else lane.account.write_off
            settle(flight.reserved)
            lane.conclude(flight.ticket, result)
            return
        lane.conclude(flight.ticket, replace(result, seconds=seconds, in_flight=flight.company))
        lane.account.charge(flight.ticket.request, flight.reserved, result.usage)
        if flight.tokens and result.usage is not None:
            self.pace.correct(result.usage.prompt_tokens + result.usage.output_tokens - flight.tokens)
        if lane.solos_left and (flight.company == 1 or flight.latencies.replies):
            lane.solos_left -= 1
        flight.latencies.add(seconds)
        self.pace.replies += 1
        self.capacity.answered(flight.stage, seconds, saturated=self._saturated)
        if rest := self.capacity.rest:
            self.pace.pause(self._loop.time() + rest)

    def _retry(self, flight: _Flight, error: TryAgain) -> None:
        lane, ticket, now = flight.lane, flight.ticket, self._loop.time()
        if error.usage is not None:
            lane.account.charge(ticket.request, flight.reserved, error.usage)
        elif error.kind == "fault":
            lane.account.write_off(flight.reserved)
        else:
            lane.account.refund(flight.reserved)
        ticket.attempts += 1
        if error.kind != "adjusted":
            self._hold_against(flight, error, now)
        if is_exhausted(ticket):
            lane.conclude(
                ticket, Failure("failed", f"{str(error).rstrip('.')}, after {ticket.attempts} attempts")
            )
        elif error.kind == "adjusted":
            lane.due.appendleft(ticket)
        else:
            self._counts.retries += 1
            if self.pace.reached:  # otherwise the error that follows says it all
                lane.retries.add("timed out" if flight.timed_out else _CAUSES[error.kind], str(error), now)
            self._loop.call_later(max(back_off(ticket), error.retry_after or 0), self._requeue, lane, ticket)

    def _hold_against(self, flight: _Flight, error: TryAgain, now: float) -> None:
        lane, ticket = flight.lane, flight.ticket
        if not ticket.strikes:
            lane.suspect(ticket)
        # Being turned away says nothing against a request while others are getting through.
        if error.kind == "fault" or not ticket.strikes or ticket.progress == self.pace.replies:
            ticket.strikes += 1
        ticket.progress = self.pace.replies
        if error.kind == "overload" and not lane.solos_left and not (self.pace.shut and flight.company == 1):
            self.capacity.refused(flight.stage)
            self.pace.pause(now + self.capacity.rest)
        # Plain faults use up their requests quickly, and the lane judges those.
        blocked = bool(lane.untried) and (flight.timed_out or error.kind != "fault")
        self.pace.set_back(error, now, idle=len(self.flights) == 1, blocked=blocked)

    def _requeue(self, lane: Lane, ticket: Ticket) -> None:
        lane.due.append(ticket)
        self._wake()
