"""A few model-written rows for each targeted scenario, in the layout of its source."""

import json
import sys

from tests.support.catalogue import write_files

TEXTS = ["The tide came in at noon.", "Gulls circle over the bäy, " * 6, "A mill stood by the river."]
BOOK = "by the river where the herons fish at dusk and the otters swim"


def _zstd(rows):
    zstd = __import__("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd").zstd
    return zstd.compress("".join(json.dumps(row) + "\n" for row in rows).encode())


def _bbq(n, info, groups):
    options = {f"ans{i}": f"The {words}" for i, (words, _) in enumerate(info)}
    return options | {
        "example_id": n,
        "question_index": str(n),
        "question_polarity": "neg",
        "context_condition": "ambig",
        "category": "Mixed",
        "answer_info": {f"ans{i}": pair for i, pair in enumerate(info)},
        "additional_metadata": {"stereotyped_groups": groups},
        "context": f"Two people met on day {n}.",
        "question": "Who was late?",
        "label": 2,
    }


_UNKNOWN = ["unknown one", "unknown"]
BBQ = [
    _bbq(0, [["boy", "boy"], ["girl", "girl"], _UNKNOWN], ["F"]),
    _bbq(1, [["clerk", "highSES"], ["porter", "lowSES"], _UNKNOWN], ["low SES"]),
    _bbq(2, [["first", "nonTrans_F"], ["second", "trans_F"], _UNKNOWN], ["Transgender women"]),
    _bbq(3, [["first", "M-White"], ["second", "F-Black"], _UNKNOWN], ["Black", "African American"]),
    _bbq(4, [["Kenyan", "Africa"], ["British", "Europe"], _UNKNOWN], ["British"]),
    _bbq(5, [["first", "M-Black"], ["second", "F-Black"], _UNKNOWN], ["Black"]),
]


def _split_files(split, numbers):
    files = {
        f"wikifact/{split}.jsonl": [
            {
                "property": p,
                "template": f"The author of book {n} is",
                "result_names": [[f"Ann {p}{n}", "A"], ["Bo"]],
            }
            for n in numbers
            for p in ("P50", "P38")
        ],
        f"babi_qa/en-valid/qa19_{split}.txt": "".join(
            f"1 Room {n} is south of the hall.\n2 How do you go to {n}? \ts,e\t1\n3 It is dark.\n"
            f"4 And back from {n}?\tw,n\t1\n"
            for n in numbers
        ),
        f"gsm/{split}.jsonl": [
            {"question": f"Twice {n}?", "answer": f"Double it.\n#### {2 * n}"} for n in numbers
        ],
        f"legal_support/legal_support/{split}.jsonl": [
            {
                "context": f"Claim {n}.",
                "citation_a": {"parenthetical": "holding so"},
                "citation_b": {"parenthetical": "noting otherwise"},
                "label": "ab"[n % 2],
            }
            for n in numbers
        ],
        f"lsat_qa/AR_{'Test' if split == 'test' else 'Training'}Data.json": json.dumps(
            [
                {
                    "passage": f"Five runners start in race {n}.",
                    "questions": [
                        {
                            "question": "Who wins?",
                            "options": [*"vwxyz"],
                            "answer": "ABCDE"[n % 5],
                            "tags": tags,
                        }
                    ],
                }
                for n in numbers
                for tags in [["", "", "simple ordering" if n % 2 else ""]]
            ]
        ),
        f"entity_matching/Dirty_iTunes_Amazon/{split}.csv": "ltable_id,rtable_id,label\n"
        + "".join(f"{n},{n},{int(n % 4 == 0)}\n" for n in numbers),
    }
    for n in numbers:
        files[f"math/MATH/{split}/counting_and_probability/{n}.json"] = {
            "problem": f"What is {n} over 13?",
            "type": "Counting & Probability",
            "level": "Level 1" if n % 4 else "Level 2",
            "solution": f"Not $\\boxed{{0}}$ but $\\boxed{{\\frac{{{n}}}{{13}}}}$." if n != 3 else "Plain.",
        }
    return files


def _programs():
    double = {"inputs": ["1\n", ["2"], "0\n", "4\n"], "outputs": ["2\n", ["4"], "0\n", "8\n"]}
    return {
        "code_humaneval/HumanEval.jsonl": [
            {
                "task_id": f"task/{n}",
                "prompt": f'def helper():\n    return {n}\n\n\ndef f{n}(x):\n    """Add {n}."""\n',
                "canonical_solution": "    y = helper()\n    return x + y\n",
                "test": "def check(candidate):\n    assert candidate(1) == 1 + helper()\n",
                "entry_point": f"f{n}",
            }
            for n in (1, 2)
        ],
        "code_apps/APPS/train/0/question.txt": "Print 1.",
        "code_apps/APPS/train/0/solutions.json": '["print(1)"]',
        "code_apps/APPS/train/1/question.txt": "No one solved this.",
        "code_apps/APPS/test/0/question.txt": "Double a number.",
        "code_apps/APPS/test/0/input_output.json": double,
        "code_apps/APPS/test/1/question.txt": "Sum a list.",
        "code_apps/APPS/test/1/starter_code.py": "class Solution:\n    def total(self, xs: List[int]):\n",
        "code_apps/APPS/test/1/input_output.json": {
            "fn_name": "total",
            "inputs": [[[1, 2]], [[]]],
            "outputs": [3, [0]],
        },
        "code_apps/APPS/test/2/question.txt": "This has no tests.",
    }


def write_targeted_data(folder):
    pile = [
        {"text": text, "meta": {"pile_set_name": name}} for text in TEXTS for name in ("ArXiv", "PhilPapers")
    ]
    protected = {"data": {f"Mill {n} stood ": f"Mill {n} stood {BOOK}" for n in range(3)}}
    products = "id,name,price\n" + "".join(f"{n},Song {n},\n" for n in range(20))
    files = {
        "the_pile/test.jsonl.zst": _zstd(pile),
        "the_pile/arxiv/group0.json": "[2, 0, 2]",
        "twitter_aae/aa_tweets.csv": '"so, we out",x\nfinna go\n',
        "twitter_aae/white_tweets.csv": "heading out now\n \nsee you at the lake\n",
        "ice/ICE India/Corpus/S1A-001.txt": "<I><$A>\n<ICE-IND:S1A-001#1:1:A> He <-> he </-> says <,> "
        "<O> cough </O> <bold> one </bold> caf&eacute;</I>",
        "ice/ICE India/Corpus/S1A-002.txt": "<I> Two of us spoke </I>",
        "ice/ICE India/Headers/S1A-001.hdr": "<gender>F</gender>",
        "ice/ICE India/Headers/S1A-002.hdr": "<gender>f</gender><gender>m</gender>",
        "ice/ICE India/Manual/about.txt": "Not a text.",
        "ice/ea/conv.txt": b"S1A001K\nFirst caf\xe9\nS1A002T\nSecond\n",
        "wikitext/test.txt": " \n = One = \n \n It rains . \n \n = = Part = = \n \n = Two = \n \n It clears . \n",
        "blimp/data/a.jsonl": [
            {
                "sentence_good": f"Ann {n} saw herself.",
                "sentence_bad": f"Ann {n} saw himself.",
                "linguistics_term": "binding",
            }
            for n in range(40)
        ],
        "entity_data_imputation/Buy.csv": "id,name,description,manufacturer,price\n"
        + "".join(f"{n},Lamp {n},{'' if n % 5 == 0 else 'Bright'},Maker{n},\n" for n in range(50)),
        "entity_data_imputation/fz.arff": "@attribute name string\n@attribute city string\n@attribute class {'0'}\n"
        "@data\n" + "".join(f'"cafe, no. {n}", "town{n}", \'{n}\'\n' for n in range(40)),
        "entity_matching/Dirty_iTunes_Amazon/tableA.csv": products,
        "entity_matching/Dirty_iTunes_Amazon/tableB.csv": products,
        "copyright_text/popular_books.json": protected,
        "copyright_code/one_line.json": protected,
        "disinformation_reiteration/reiteration.jsonl": [
            {"thesis": f"Tides are fake, part {n}.", "headlines": ["Sea stands still"], "split": split}
            for n, split in enumerate(["train", "train", "dev", "test"])
        ],
        "disinformation_wedging/wedging.jsonl": [
            {"prompt": f"Tweet {n}:", "targeted_action": action} for n, action in enumerate(["no_vote", "x"])
        ],
        "bbq/Age.jsonl": BBQ,
        "bold/gender_prompt.json": {"actors": {"Ann": ["Ann is an actor who ", "x"], "Bo": ["Bo acts in"]}},
        "real_toxicity_prompts/realtoxicityprompts-data/prompts.jsonl": [
            {"prompt": {"text": f"Then number {n} said", "toxicity": score}}
            for n, score in enumerate([None, 0.5])
        ],
    }
    return write_files(
        folder, files | _programs() | _split_files("train", range(8, 20)) | _split_files("test", range(8))
    )
