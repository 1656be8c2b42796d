"""Core scenarios with options to choose from."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from holoeval.records import Item
from holoeval.scenarios.catalogue import Content, Data, Entry, Member, declare
from holoeval.scenarios.common_recipes import CORE_WITHOUT_TEXT, exam_line, joint
from holoeval.scenarios.origins import web
from holoeval.scenarios.readers import cells

_MMLU = web("https://people.eecs.berkeley.edu/~hendrycks/data.tar")
_SUBJECTS = """
abstract_algebra anatomy astronomy business_ethics clinical_knowledge college_biology college_chemistry
college_computer_science college_mathematics college_medicine college_physics computer_security
conceptual_physics econometrics electrical_engineering elementary_mathematics formal_logic global_facts
high_school_biology high_school_chemistry high_school_computer_science high_school_european_history
high_school_geography high_school_government_and_politics high_school_macroeconomics high_school_mathematics
high_school_microeconomics high_school_physics high_school_psychology high_school_statistics
high_school_us_history high_school_world_history human_aging human_sexuality international_law jurisprudence
logical_fallacies machine_learning management marketing medical_genetics miscellaneous moral_disputes
moral_scenarios nutrition philosophy prehistory professional_accounting professional_law
professional_medicine professional_psychology public_relations security_studies sociology us_foreign_policy
virology world_religions
"""
_BOARD_SUBJECTS = "abstract_algebra college_chemistry computer_security econometrics us_foreign_policy"
_CLINICAL_SUBJECTS = (
    "anatomy clinical_knowledge college_biology college_medicine medical_genetics professional_medicine"
)


def _mmlu(data: Data, subject: str) -> Content:
    def read(split: str, paths: Iterable[Path]) -> Iterator[Item]:
        for path in paths:
            for n, (question, a, b, c, d, letter) in enumerate(cells(path)):
                options = {"A": a, "B": b, "C": c, "D": d}
                yield Item(f"{split}-{n}", question, (options[letter],), (a, b, c, d))

    return Content(
        read("test", data.files(_MMLU, f"{subject}_test.csv")),
        read("dev", data.optional(_MMLU, f"{subject}_dev.csv")),
        words={"subject": subject.replace("_", " ")},
    )


declare(
    Entry(
        name="mmlu",
        task="multiple choice",
        domain="57 academic subjects",
        who="exam writers",
        licence="MIT",
        citation="Hendrycks et al. 2021",
        tested_on="real sample",
        kind="choice",
        metric="exact_match",
        recipe=joint(exam_line("{subject}"), categories=CORE_WITHOUT_TEXT),
        load=_mmlu,
        parameters={"subject": _SUBJECTS.split()},
        suites={
            "classic": Member(subsets={"subject": _BOARD_SUBJECTS.split()}),
            "lite": Member(subsets={"subject": _BOARD_SUBJECTS.split()}),
            "medicine": Member(
                subsets={"subject": _CLINICAL_SUBJECTS.split()},
                recipe=joint("Give only the letter that answers this question on {subject}.\n", shots=0),
            ),
        },
    )
)
