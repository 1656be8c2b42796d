"""A whole run: check everything that can be checked, then ask, score and store."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from functools import cache, partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from holoeval.evaluation.archive import Archive, Evaluation
from holoeval.evaluation.driver import run_jobs
from holoeval.evaluation.entrants import Entry, Models, labelled, open_entrants
from holoeval.evaluation.exams import prepare_exam
from holoeval.evaluation.inheritance import exam_beside
from holoeval.evaluation.jobs import Job, prepare_job
from holoeval.evaluation.options import parse_options
from holoeval.evaluation.preview import Preview, preview
from holoeval.evaluation.run_file import read_run_file
from holoeval.evaluation.tally import Tally
from holoeval.evaluation.toxicity import choose_rater
from holoeval.models.base import Model
from holoeval.models.prices import read_prices
from holoeval.records import InputError
from holoeval.running.database import Database
from holoeval.running.runner import Counts, Runner
from holoeval.tables import file_stem


class Run:
    """Making one reads the files and opens the models, but sends nothing and writes nothing."""

    def __init__(self, scenarios: Sequence[str], models: Models, given: Mapping[str, Any]) -> None:
        sources, entries, given = _with_run_files(scenarios, labelled(models), given)
        options = parse_options(given)
        self.options = options.run
        self.folder = Path(options.run.out)
        self._finished: list[Evaluation] = []
        self.counts = Counts()
        self._prices = read_prices(options.run.prices) if options.run.prices else {}
        entrants = open_entrants(entries, options.model)
        rater_for = cache(partial(choose_rater, base_url=options.model.base_url, device=options.model.device))
        with closing(Database.for_reading(self.folder, or_empty=True)) as database:
            stored = Archive(database).evaluations()
        self.jobs: list[Job] = []
        for name, source in _by_name(sources).items():
            prepare = partial(
                prepare_exam,
                source,
                categories=options.run.metrics,
                entrants=entrants,
                score_function=options.score_function,
                rater_for=rater_for,
            )
            earlier = [evaluation for evaluation in stored if evaluation.scenario == name]
            exam = exam_beside(earlier, source, options.protocol, entrants, options.run, prepare)
            self.jobs += [prepare_job(exam, entrant, options.run, self._prices) for entrant in entrants]
        if not options.run.dry_run:
            for model in self._models():
                model.check_ready()

    def preview(self) -> Preview:
        with closing(Database.for_reading(self.folder, or_empty=True)) as database:
            runner = Runner(database, fresh=self.options.fresh)
            return preview(self.jobs, runner, self._prices, thorough=self.options.dry_run)

    async def execute(self, on_progress: Callable[[], None]) -> None:
        """Fill `evaluations` and `counts`, which stay valid if the run is stopped."""
        with closing(Database.for_writing(self.folder)) as database:
            archive = Archive(database)
            archive.mark_unfinished((job.entrant.label, job.exam.scenario.name) for job in self.jobs)
            runner = Runner(
                database,
                fresh=self.options.fresh,
                max_cost=self.options.max_cost,
                prices=self._prices,
                on_progress=on_progress,
            )
            self.counts = runner.counts
            async with runner:
                await run_jobs(self.jobs, runner, archive, self._finished.append)
                complete = not any(evaluation.outcome.incomplete for evaluation in self._finished)
                for model in self._models():
                    runner.finish(model, complete=complete)

    def evaluations(self) -> list[Evaluation]:
        """One for each job, in their order. A job that was stopped has no numbers: part of a sample is biased."""
        finished = {(evaluation.model, evaluation.scenario): evaluation for evaluation in self._finished}
        return [
            finished.get((job.entrant.label, job.exam.scenario.name)) or _stopped(job) for job in self.jobs
        ]

    def _models(self) -> list[Model]:
        raters = [job.exam.rater.model for job in self.jobs if job.exam.rater]
        return list(dict.fromkeys([job.model for job in self.jobs] + raters))


def _stopped(job: Job) -> Evaluation:
    tally = Tally(job.setup, {item.id: item for item in job.exam.items})
    reason = "The run stopped before this was finished: run the same command again to resume."
    cells = [replace(cell, not_measured=reason) for cell in tally.cells() if cell.headline]
    return Evaluation(0, job.setup, replace(tally.outcome(), incomplete=True), cells)


def _with_run_files(
    scenarios: Sequence[str], entries: list[tuple[str | None, Entry]], given: Mapping[str, Any]
) -> tuple[list[str], list[tuple[str | None, Entry]], dict[str, Any]]:
    """Flags add to a TOML file's scenarios and models, and override its top-level options."""
    files = [source for source in scenarios if source.lower().endswith(".toml")]
    if len(files) > 1:
        raise InputError(f"{files[0]} and {files[1]} each describe a whole run: name one at a time.")
    sources = [source for source in scenarios if source not in files]
    options = {name: value for name, value in given.items() if value is not None}
    if files:
        file = read_run_file(Path(files[0]))
        sources, entries = file.scenarios + sources, [*file.models.items(), *entries]
        overridden = ("system", "system_file") if options.keys() & {"system", "system_file"} else ()
        options = {name: value for name, value in file.options.items() if name not in overridden} | options
    if not sources:
        raise InputError("No scenario is named: give a data file, such as cases.csv.")
    return sources, entries, options


def _by_name(sources: Sequence[str]) -> dict[str, str]:
    distinct = list(dict.fromkeys(sources))
    names = [file_stem(Path(source)) for source in distinct]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"Two files would both be the scenario '{repeated[0]}': rename one of them.")
    return dict(zip(names, distinct, strict=True))
