"""The HTML report: static files that open from disk and call no network.

Python does the arithmetic and the wording, and writes them as data files. The page in `assets` lays them out.
"""

from contextlib import closing
from pathlib import Path
from typing import Any

from holoeval.evaluation.archive import Archive, nothing_finished
from holoeval.judging.pairwise.outcome import ANNOTATIONS
from holoeval.reporting.site.evaluations import evaluations_part
from holoeval.reporting.site.files import Written, site_files
from holoeval.reporting.site.judging import judging_part
from holoeval.running.database import Database


def write_site(folder: Path, site: Path) -> Written:
    """The report on what `run`, `import` or `judge` left in a folder, which is only read."""
    judged = (folder / ANNOTATIONS).is_file()
    with closing(Database.for_reading(folder, or_empty=judged)) as database:
        archive = Archive(database)
        evaluations = archive.evaluations()
        if not evaluations and not judged:
            raise nothing_finished(folder, archive.unfinished())
        with site_files(site) as files:
            report: dict[str, Any] = {"title": folder.resolve().name, "scenarios": [], "warnings": []}
            if evaluations:
                report |= evaluations_part(archive, evaluations, files)
            if judged:
                report["judging"] = judging_part(folder, files)
            return files.publish(report)
