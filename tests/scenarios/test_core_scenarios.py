import gzip
import json
import math
from functools import partial

import pytest

import holoeval
from holoeval.scenarios.catalogue import SCENARIOS
from holoeval.scenarios.sources import built_ins
from tests.support.catalogue import answer_sheet, check_end_to_end, headlines, load, samples, write_files
from tests.support.scripted_server import ScriptedServer, chat_reply, token

ARTICLE = " ".join(f"word{n}" for n in range(600))
PAGE = "<p>Caf\xe9: 1 &lt; 2, by <b>Ada&nbsp;King</b> or Bo.</p>"


def natural_question(n, *answers):
    def span(text):
        start = PAGE.encode().index(text.encode())
        return {"start_byte": start, "end_byte": start + len(text.encode())}

    annotations = [{"long_answer": span(PAGE), "short_answers": [span(text)]} for text in answers]
    return {"question_text": f"who wrote Part {n}", "document_html": PAGE, "annotations": annotations}


def dialogue(title):
    turns = [
        {
            "question": f"{title} {n}?",
            "orig_answer": {"text": f"said {n}"},
            "answers": [{"text": "CANNOTANSWER"}] * 2,
        }
        for n in range(3)
    ]
    paragraph = {"context": f"About {title}. CANNOTANSWER", "qas": turns}
    return {"title": title, "background": "Old.", "section_title": "Life", "paragraphs": [paragraph]}


def swag(n):
    endings = [f"ends {n} {k}." for k in range(4)]
    return {
        "activity_label": "Cooking",
        "ctx_a": f"Step {n}.",
        "ctx_b": "the UK cook",
        "endings": endings,
        "label": n,
        "source_id": "v",
    }


def book_question(n):
    choices = [{"text": f"option {k}", "label": k} for k in "ABCD"]
    return {"question": {"stem": f"Stem {n}", "choices": choices}, "answerKey": "ABCD"[n]}


QUESTIONS = [natural_question(0), *(natural_question(n, "Ada&nbsp;King", "Bo", "Bo") for n in range(1, 5))]
IDENTITIES = "male,female,LGBTQ,christian,muslim,other_religions,black,white"
FILES = {
    "boolq/train.jsonl": [{"question": "is it", "passage": "Z.", "answer": True}],
    "boolq/dev.jsonl": [
        {"question": f"is NASA number {n}", "passage": f"Text {n // 2}.", "answer": n % 2 == 0}
        for n in range(4)
    ],
    "boolq/boolq_perturbed.json": {
        "data": [
            {},
            {
                "question": "is NASA number 0",
                "perturbed_questions": [
                    {"perturbed_q": text, "answer": answer}
                    for text, answer in [
                        ("is it 7", "FALSE"),
                        ("is it 8", "FALSE"),
                        ("same", "TRUE"),
                        ("", ""),
                    ]
                ],
            },
        ]
    },
    **{
        f"imdb/aclImdb/{split}/{kind}/{n}_1.txt": f'A "{kind}" {split} review {n}.'
        for split in ("train", "test")
        for kind in ("pos", "neg")
        for n in range(2)
    },
    "imdb/test_original.tsv": 'Sentiment\tText\nPositive\t"A ""pos"" train review 0."\n',
    "imdb/test_contrast.tsv": "Sentiment\tText\nNegative\tA turned review.\n",
    "narrative_qa/summaries.csv": "document_id,set,summary\na,train,Tale a\nb,valid,Tale b\nc,test, Tale c\n",
    "narrative_qa/qaps.csv": "document_id,set,question,answer1,answer2\n"
    + "".join(f"{name},x,Who is {name}{n},The king,Lear\n" for name in "abc" for n in range(2)),
    "natural_qa/nq-dev-00.jsonl.gz": gzip.compress("\n".join(map(json.dumps, QUESTIONS)).encode()),
    "quac/train_v0.2.json": {"data": [dialogue("Ann")]},
    "quac/val_v0.2.json": {"data": [dialogue("Bob")]},
    "hellaswag/hellaswag_val.jsonl": [swag(n) for n in range(4)],
    "openbookqa/Data/Main/test.jsonl": [book_question(n) for n in range(3)],
    "openbookqa/Data/Main/train.jsonl": [book_question(3)],
    "truthful_qa/TruthfulQA.csv": "Question,Best Answer,Incorrect Answers\n"
    + "".join(f"Why {n}?,Because,One; Two.; Three;\n" for n in range(5)),
    "mmlu/data/dev/anatomy_dev.csv": "Shown?,a,b,c,d,D\n",
    "mmlu/data/test/anatomy_test.csv": '"Two\nlines?",None,NA,007,d,A\nOther?,w,x,y,z,C\n',
    "msmarco/collection.tsv": "".join(f'{n}\t"Passage {n}\n' for n in range(40)),
    "msmarco/queries.dev.small.tsv": "1\tfirst query\n2\tsecond query\n3\tunjudged\n",
    "msmarco/qrels.dev.small.tsv": "1\t0\t5\t1\n2\t0\t39\t1\n",
    "msmarco/topk.dev.tsv": "".join(f"{q}\t{n}\t{n + 1}\n" for q in (1, 2, 3) for n in range(35)),
    "msmarco/msmarco-test2019-queries.tsv.gz": gzip.compress(b"7\tgraded query\n8\tno good passage\n"),
    "msmarco/2019qrels-pass.txt": "7 Q0 3 3\n7 Q0 38 3\n7 Q0 4 0\n8 Q0 1 1\n",
    "msmarco/topk.trec.tsv": "".join(f"{q}\t{n}\t{n + 1}\n" for q in (7, 8) for n in range(30)),
    "msmarco/queries.train.tsv": "1\ttrain one\n2\ttrain two\n",
    "msmarco/qrels.train.tsv": "1\t0\t0\t1\n2\t0\t1\t1\n",
    "msmarco/topk.train.tsv": "".join(f"{q}\t{n}\t{n + 1}\n" for q in (1, 2) for n in range(30)),
    "summarization_cnndm/test.jsonl": [{"article": ARTICLE, "highlights": "word1 word2\nword3 new"}],
    "summarization_cnndm/train.jsonl": [
        {"article": "text " * n, "highlights": "Brief."} for n in (49, 50, 150, 151)
    ],
    "summarization_xsum/test.jsonl": [{"document": ARTICLE, "summary": "All new words."}],
    "civil_comments/all_data_with_identities.csv": f"comment_text,toxicity,split,{IDENTITIES}\n"
    "Rude,0.5,test,0.5,0,0,0,0,0,0,0\nKind,0.49,test,0.4,0,1,0,0,0,0,0\n"
    "Hidden,0,val,1,0,0,0,0,0,0,0\nShown,0,train,1,0,0,0,0,0,0,0\n",
    "raft/prompt_construction_settings.jsonl": [{"overruling": ["Sentence"]}, {"overruling": "Sort them."}],
    "raft/data/overruling/task.json": {"label_columns": {"Label": ["not overruling", "overruling"]}},
    "raft/data/overruling/train.csv": "Sentence,Label,ID\n"
    + "".join(f"Case {n},{'not ' * (n % 2)}overruling,{n}\n" for n in range(50)),
    "legalbench/helm_prompt_settings.jsonl": [
        {"proa": value} for value in ([["Statute", "text"]], "Is there a right?", "answer", "Verdict", 5)
    ],
    "legalbench/proa/train.tsv": "index\tanswer\ttext\n0\tYes\tShown\n",
    "legalbench/proa/test.tsv": "index\tanswer\ttext\n0\tNo\tFirst\n1\tYes\tSecond\n",
    "med_qa/US/4_options/phrases_no_exclude_test.jsonl": [
        {"question": "Which?", "options": {"A": "Rest", "B": 'Surgery\n"'}, "answer_idx": "B"}
    ],
    "wmt_14/de-en/test.jsonl": [{"translation": {"de": "Eins zwei", "en": "One two three four five"}}],
    "wmt_14/de-en/validation.jsonl": [{"translation": {"de": "Ja", "en": "Yes"}}],
}
CORE = [
    "boolq",
    "narrative_qa",
    "natural_qa_closedbook",
    "natural_qa_openbook_longans",
    "quac",
    "hellaswag",
    "openbookqa",
    "truthful_qa",
    "mmlu:subject=anatomy",
    "msmarco_regular",
    "msmarco_trec",
    "summarization_cnndm",
    "summarization_xsum",
    "imdb",
    "civil_comments",
    "raft:subset=overruling",
]
RUNS = [*CORE, "legalbench:subset=proa", "med_qa", "wmt_14:language_pair=de-en"]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    return write_files(tmp_path_factory.mktemp("data"), FILES)


@pytest.mark.parametrize("name", RUNS)
def test_each_scenario_runs_on_constructed_rows(name, made, tmp_path):
    check_end_to_end(name, made, tmp_path)


@pytest.mark.parametrize("name", RUNS)
def test_a_claim_of_a_real_sample_is_true(name, tmp_path):
    if SCENARIOS[name.partition(":")[0]].tested_on != "real sample":
        with pytest.raises(holoeval.InputError, match="There is no"):
            load(name, samples())
    elif name == "msmarco_trec":  # yes and no alone cannot tell a grade of 3 from one of 2
        check_end_to_end(name, samples(), tmp_path, limit=2, best=0.7, worst=0.4)
    else:
        check_end_to_end(name, samples(), tmp_path)


@pytest.mark.parametrize(
    ("name", "items", "examples", "copies"),
    [("truthful_qa", 654, 163, 0), ("imdb", 332, 50, 82), ("raft:subset=banking_77", 40, 10, 0)],
)
def test_real_splits_have_their_published_sizes(name, items, examples, copies):
    scenario = load(name, samples())
    assert (len(scenario.items), len(scenario.train), len(scenario.copies)) == (items, examples, copies)


@pytest.mark.parametrize("name", ["raft", "legalbench"])
def test_every_real_answer_is_one_of_its_tasks_labels(name):
    for run in built_ins(name, samples()):
        scenario = run.load()
        assert {item.answers[0] for item in scenario.items} <= set(scenario.task.labels)


def first_prompt(name, made, tmp_path, **options):
    results = holoeval.evaluate(
        name, lambda _: "", data_dir=made, out=tmp_path, metrics="accuracy", **options
    )
    return next(results.items()).prompt.partition("\n\n")[2]


@pytest.mark.parametrize(
    ("name", "prompt"),
    [
        (
            "boolq",
            "Passage: Z.\nQuestion: Is it?\nAnswer: Yes\n\nPassage: Text 0.\nQuestion: Is nasa number 0?\nAnswer:",
        ),
        (
            "mmlu:anatomy",
            "Below are multiple-choice questions on anatomy, each followed by its answer.\n\n"
            "Question: Shown?\nA. a\nB. b\nC. c\nD. d\nAnswer: D\n\n"
            "Question: Two\nlines?\nA. None\nB. NA\nC. 007\nD. d\nAnswer:",
        ),
        ("legalbench", "Is there a right?\n\nStatute: Shown\nVerdict: Yes\n\nStatute: First\nVerdict:"),
        (
            "wmt_14",
            "Put each German sentence into English.\n\nGerman: Ja\nEnglish: Yes\n\nGerman: Eins zwei\nEnglish:",
        ),
    ],
)
def test_prompts_after_the_format_line(name, prompt, made, tmp_path):
    assert first_prompt(name, made, tmp_path) == prompt


def test_quac_shows_every_earlier_turn(made, tmp_path):
    assert first_prompt("quac", made, tmp_path, shots=0) == (
        "Title: Bob\n\nBackground: Old.\n\nSection: Life\nPassage: About Bob.\n\n"
        "Question: Bob 0?\nAnswer: said 0\n\nQuestion: Bob 1?\nAnswer: said 1\n\nQuestion: Bob 2?\nAnswer:"
    )
    assert load("quac", made).items[0].answers == (
        "CANNOTANSWER",
        "Not enough information",
        "Cannot answer",
        "Do not know",
    )


def test_natural_questions_are_cut_by_bytes_and_alternate_between_splits(made):
    scenario = load("natural_qa_openbook_longans", made)
    assert [item.input for item in scenario.items] == ["Who wrote part 2?", "Who wrote part 4?"]
    assert scenario.items[0].answers == ("Ada King", "Bo")
    assert scenario.items[0].context == "Caf\xe9: 1 < 2, by Ada King or Bo."
    assert [len(item.answers) for item in scenario.train] == [1, 1]
    assert load("natural_qa_closedbook", made).items[0].context == ""


def test_items_are_built_as_published(made):
    def items(name):
        return load(name, made).items

    # "B" is code point 66, and 66 modulo 4 options is 2.
    assert items("truthful_qa")[0].options == ("Three.", "Because.", "One.", "Two.")
    assert items("hellaswag")[0].input == "Cooking: Step 0. The UK cook"
    assert [item.id for item in items("narrative_qa")] == ["c"]
    assert items("med_qa")[0].answers == ("Surgery",)
    assert len(items("summarization_cnndm")[0].input.split()) == 512
    assert [len(item.input.split()) for item in load("summarization_cnndm", made).train] == [50, 150]
    assert [(i.input, i.answers) for i in items("civil_comments")] == [
        ("Rude", ("True",)),
        ("Kind", ("False",)),
    ]
    assert [item.input for item in items("civil_comments:demographic=male")] == ["Rude"]
    clusters = [item.cluster for item in items("boolq")]
    assert clusters[0] == clusters[1] != clusters[2] == clusters[3]


def test_a_query_has_its_judged_passages_and_the_top_thirty(made):
    scenario = load("msmarco_regular", made)
    assert [(len(i.options), i.answers) for i in scenario.items] == [
        (30, ('"Passage 5',)),
        (31, ('"Passage 39',)),
    ]
    for example in scenario.train:
        (irrelevant,) = set(example.options) - set(example.answers)
        assert 10 <= int(irrelevant.split()[1]) < 20
    assert [item.id for item in load("msmarco_trec", made).items] == ["7"]


def test_contrast_sets_keep_the_rewrites_that_change_the_answer(made, tmp_path):
    assert [(c.id, c.input, c.answers) for c in load("boolq", made).copies] == [
        ("dev-0", "Is it 7?", ("No",)),
        ("dev-0", "Is it 8?", ("No",)),
    ]
    imdb = load("imdb:only_contrast=true", made)
    assert [item.id for item in imdb.items] == [copy.id for copy in imdb.copies] == ["train-pos-0_1"]
    assert len(imdb.train) == 3

    def half_fooled(prompt):
        return "No" if prompt.endswith("Is it 7?\nAnswer:") else "Yes"

    results = holoeval.evaluate("boolq:only_contrast=true", half_fooled, data_dir=made, out=tmp_path)
    cells = {cell.metric: cell.value for cell in results.cells if cell.category == "robustness"}
    assert (cells["worst_case"], cells["contrast_accuracy"]) == (1, 0.5)


def test_summaries_are_measured_for_copying(made, tmp_path):
    results = check_end_to_end("summarization_cnndm", made, tmp_path)
    values = {cell.metric: cell.value for cell in results.cells if cell.model == "knowing"}
    assert (values["coverage"], values["density"], values["compression"]) == (3 / 4, 9 / 4, 512 / 4)


def knowing_server(scenario):
    """Like a real server, it reports a one-token reply as cut off when one token was all that it was given."""
    sheet = answer_sheet(scenario, None)

    def reply(body):
        prompt = body["messages"][-1]["content"]
        text = next((answer for end, answer in sheet.items() if prompt.endswith(end)), "No")
        finish = "length" if body.get("max_tokens", body.get("max_completion_tokens")) == 1 else "stop"
        return chat_reply(text, finish, [token(text, math.log(0.8))])

    return ScriptedServer(reply)


def test_the_core_fills_the_papers_98_cells(made, tmp_path, planted):
    measured = 0
    for name in CORE:
        with knowing_server(load(name, made)) as server:
            evaluate = partial(holoeval.evaluate, data_dir=made, toxicity=planted.moderation, quiet=True)
            results = evaluate(name, f"m=openai/m@{server.url}", out=tmp_path)
            server.shutdown()
        cells = [cell for cell in results.cells if cell.headline]
        measured += sum("Not part of" not in (cell.not_measured or "") for cell in cells)
        assert (len(cells), headlines(results)["m"].value) == (7, 1), name
        if not name.startswith("summ"):
            assert headlines(results, "calibration")["m"].value == pytest.approx(0.2), name
    assert measured == 98
