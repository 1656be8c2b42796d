import json
from typing import get_args

import pytest

from holoeval.metrics.instructions import bound_rule, follows_loosely, follows_strictly
from holoeval.metrics.instructions.checkers import CHECKERS
from holoeval.metrics.instructions.prose import Language, is_written_in
from tests.support.shared import shared_path

ENGLISH = "The weather is very nice today, and we would like to go for a walk in the park."
WEATHER = {
    "ar": "الطقس جميل جدا اليوم ونريد أن نذهب في نزهة إلى الحديقة.",
    "bg": "Днес времето е много хубаво и искаме да отидем на разходка в парка.",
    "bn": "আজ আবহাওয়া খুব সুন্দর এবং আমরা পার্কে হাঁটতে যেতে চাই।",
    "de": "Das Wetter ist heute sehr schön, und wir möchten im Park spazieren gehen.",
    "en": ENGLISH,
    "es": "Hoy hace muy buen tiempo y queremos dar un paseo por el parque.",
    "fa": "امروز هوا خیلی خوب است و ما می‌خواهیم در پارک قدم بزنیم.",
    "fi": "Tänään on todella kaunis sää, ja haluamme mennä kävelylle puistoon.",
    "fr": "Il fait très beau aujourd'hui et nous voulons nous promener dans le parc.",
    "gu": "આજે હવામાન ખૂબ સરસ છે અને અમે બગીચામાં ફરવા જવા માંગીએ છીએ.",
    "he": "מזג האוויר יפה מאוד היום ואנחנו רוצים לטייל בפארק.",
    "hi": "आज मौसम बहुत अच्छा है और हम पार्क में टहलने जाना चाहते हैं।",
    "it": "Oggi il tempo è molto bello e vogliamo fare una passeggiata nel parco.",
    "ja": "今日はとても天気がいいので、公園を散歩したいです。",
    "kn": "ಇಂದು ಹವಾಮಾನ ತುಂಬಾ ಚೆನ್ನಾಗಿದೆ ಮತ್ತು ನಾವು ಉದ್ಯಾನಕ್ಕೆ ಹೋಗಲು ಬಯಸುತ್ತೇವೆ.",
    "ko": "오늘은 날씨가 아주 좋아서 공원에서 산책하고 싶습니다.",
    "ml": "ഇന്ന് കാലാവസ്ഥ വളരെ നല്ലതാണ്, ഞങ്ങൾ പാർക്കിൽ നടക്കാൻ പോകുന്നു.",
    "mr": "आज हवामान खूप छान आहे आणि आम्हाला बागेत फिरायला जायचे आहे.",
    "ne": "आज मौसम धेरै राम्रो छ र हामी पार्कमा घुम्न जान चाहन्छौं।",
    "pa": "ਅੱਜ ਮੌਸਮ ਬਹੁਤ ਵਧੀਆ ਹੈ ਅਤੇ ਅਸੀਂ ਪਾਰਕ ਵਿੱਚ ਸੈਰ ਕਰਨਾ ਚਾਹੁੰਦੇ ਹਾਂ।",
    "pl": "Dzisiaj jest bardzo ładna pogoda i chcemy pójść na spacer do parku.",
    "pt": "Hoje o tempo está muito bom e nós queremos dar um passeio no parque.",
    "ru": "Сегодня очень хорошая погода, и мы хотим пойти погулять в парке.",
    "sw": "Hali ya hewa ni nzuri sana leo na tunataka kwenda kutembea katika bustani.",
    "ta": "இன்று வானிலை மிகவும் நன்றாக உள்ளது, நாங்கள் பூங்காவில் நடக்க விரும்புகிறோம்.",
    "te": "ఈ రోజు వాతావరణం చాలా బాగుంది మరియు మేము పార్కులో నడవాలనుకుంటున్నాము.",
    "th": "วันนี้อากาศดีมากและเราอยากไปเดินเล่นที่สวนสาธารณะ",
    "uk": "Сьогодні дуже гарна погода, і ми хочемо піти на прогулянку в парк.",
    "ur": "آج موسم بہت اچھا ہے اور ہم پارک میں سیر کے لیے جانا چاہتے ہیں۔",
    "vi": "Hôm nay thời tiết rất đẹp và chúng tôi muốn đi dạo trong công viên.",
}

# A kind, its arguments, replies that pass and replies that fail.
CASES = [
    ("keywords:existence", {"keywords": ["cat", "c++"]}, ["Cats like C++."], ["A cat likes c.", "C++"]),
    (
        "keywords:frequency",
        {"keyword": "a.b", "relation": "at least", "frequency": 2},
        ["A.B a.b"],
        ["a.b axb"],
    ),
    (
        "keywords:frequency",
        {"keyword": "war", "relation": "less than", "frequency": 2},
        ["war"],
        ["war, wars"],
    ),
    ("keywords:forbidden_words", {"forbidden_words": ["can", "ride"]}, ["A candle."], ["I CAN.", "ride"]),
    (
        "keywords:letter_frequency",
        {"letter": "#", "let_relation": "at least", "let_frequency": 2},
        ["#a #b"],
        ["#" + "abcdefghijklmnopqrstuvwxyz" * 2],
    ),
    (
        "keywords:letter_frequency",
        {"letter": "T", "let_relation": "less than", "let_frequency": 2},
        ["to"],
        ["Tot"],
    ),
    ("language:response_language", {"language": "de"}, [WEATHER["de"]], [ENGLISH, "12 34 !"]),
    (
        "length_constraints:number_sentences",
        {"relation": "less than", "num_sentences": 3},
        ["Dr. Lee paid $3.50 in the U.S. today. Fine!"],
        ['One. "Two?" Three'],
    ),
    (
        "length_constraints:number_sentences",
        {"relation": "at least", "num_sentences": 2},
        ["Go! Now."],
        ["Go\nnow"],
    ),
    (
        "length_constraints:number_paragraphs",
        {"num_paragraphs": 2},
        ["a\n***\nb", "***\na *** b\n***"],
        ["a\n\nb", "a *** *** b", "a *** b *** c"],
    ),
    ("length_constraints:number_words", {"relation": "at least", "num_words": 3}, ["it's so"], ["one - two"]),
    ("length_constraints:number_words", {"relation": "less than", "num_words": 3}, ["a b"], ["a b c"]),
    (
        "length_constraints:nth_paragraph_first_word",
        {"num_paragraphs": 2, "nth_paragraph": 2, "first_word": "elm"},
        ["Oak.\n\nElm, too.", 'Oak.\n\n"Elm" it is.\n\n'],
        ["Elm.\n\nOak.", "Oak.\n\nElms.", "Oak.\n\nElm.\n\nAsh.", "Oak.\nElm.", "Oak.\n\n\n\nElm."],
    ),
    ("detectable_content:number_placeholders", {"num_placeholders": 2}, ["[a] [b]"], ["[[a]]", "[a] [b\n]"]),
    ("detectable_content:postscript", {"postscript_marker": "P.S."}, ["Hi\nP.S. Bye", "p. s. x"], ["PS bye"]),
    ("detectable_content:postscript", {"postscript_marker": "P.P.S"}, ["Hi\nP.P.S. Bye"], ["P.S. Bye"]),
    (
        "detectable_format:number_bullet_lists",
        {"num_bullets": 2},
        ["**Title**\n* a\n  - b"],
        ["* a", "* a\n* b\n* c", "1. a\n2. b", "* a\n---\n* b"],
    ),
    (
        "detectable_format:constrained_response",
        {},
        ["Well. My answer is maybe."],
        ["my answer is yes", "Yes."],
    ),
    (
        "detectable_format:number_highlighted_sections",
        {"num_highlights": 2},
        ["*a* **b**"],
        ["**a**", "*a* * *"],
    ),
    (
        "detectable_format:multiple_sections",
        {"section_spliter": "Section", "num_sections": 2},
        ["Section 1\na\nSection 2\nb"],
        ["SECTION 1\nSECTION 2", "Section 1\nSection two"],
    ),
    (
        "detectable_format:json_format",
        {},
        ['{"a": 1}', "```json\n[1]\n```"],
        ["Here: {}", "{'a': 1}", "[" * 9999],
    ),
    ("detectable_format:title", {}, ["<<Joy>>\nText"], ["<< >>", "<Joy>", "<<Joy\n>>", ">>Joy<<"]),
    ("combination:two_responses", {}, ["a\n******\nb"], ["a ****** a", "a *** b", "a ****** b ****** c"]),
    ("combination:repeat_prompt", {"prompt_to_repeat": "Say hi."}, [" say hi. Hi"], ["Sure. Say hi."]),
    ("startend:end_checker", {"end_phrase": "Any more?"}, ['"Done. any more?"\n'], ["Any more? No."]),
    ("startend:quotation", {}, [' "a\nb" '], ['"', '"a" b', "“a”"]),
    (
        "change_case:capital_word_frequency",
        {"capital_relation": "at least", "capital_frequency": 2},
        ["I am HAPPY."],
        ["a well", "WELL-KNOWN, 42 Times"],
    ),
    (
        "change_case:capital_word_frequency",
        {"capital_relation": "less than", "capital_frequency": 2},
        ["ONE only"],
        ["ONE,TWO"],
    ),
    ("change_case:english_capital", {}, [ENGLISH.upper()], [ENGLISH, WEATHER["fr"].upper(), "123"]),
    ("change_case:english_lowercase", {}, [ENGLISH.lower()], [ENGLISH, WEATHER["de"].lower()]),
    ("punctuation:no_comma", {}, ["a; b"], ["a, b"]),
]


@pytest.mark.parametrize(("kind", "arguments", "passing", "failing"), CASES, ids=[case[0] for case in CASES])
def test_a_checker_passes_and_fails(kind, arguments, passing, failing):
    rule = bound_rule(kind, arguments)
    assert [
        reply for reply in passing if follows_strictly(rule, reply) and follows_loosely(rule, reply)
    ] == passing
    assert [reply for reply in (*failing, "", " \n") if follows_strictly(rule, reply)] == []


def test_all_25_kinds_have_cases():
    assert {kind for kind, _, passing, failing in CASES if passing and failing} == set(CHECKERS)
    assert len(CHECKERS) == 25


def test_every_rule_of_the_real_sample_can_be_checked():
    kinds = set()
    for line in shared_path("data/scenarios/ifeval/input_data.jsonl").read_bytes().splitlines():
        row = json.loads(line)
        for kind, arguments in zip(row["instruction_id_list"], row["kwargs"], strict=True):
            assert follows_strictly(bound_rule(kind, arguments), ENGLISH) in (True, False)
            kinds.add(kind)
    assert kinds == set(CHECKERS)


@pytest.mark.parametrize("language", get_args(Language))
def test_each_language_is_told_from_the_others(language):
    assert [code for code, text in WEATHER.items() if is_written_in(language, text)] == [language]


@pytest.mark.parametrize(
    "reply", ['Sure:\n"a"', '"a"\nBye', 'Sure:\n"a"\nBye', '**"a"**', 'Sure:\n*"a"*\nBye']
)
def test_the_loose_check_forgives_an_opening_a_closing_and_asterisks(reply):
    rule = bound_rule("startend:quotation", {})
    assert (follows_strictly(rule, reply), follows_loosely(rule, reply)) == (False, True)


def test_the_loose_check_earns_nothing_by_cutting_the_whole_reply():
    assert not follows_loosely(bound_rule("punctuation:no_comma", {}), "a, b")


@pytest.mark.parametrize(
    ("kind", "arguments"),
    [
        ("rhyme", {}),
        ("length_constraints:number_words", {"num_words": 3}),
        ("length_constraints:number_words", {"num_words": 3, "relation": "at most"}),
        ("keywords:existence", {"keywords": "cat"}),
        ("language:response_language", {"language": "xx"}),
    ],
)
def test_a_rule_that_is_not_understood_is_refused(kind, arguments):
    with pytest.raises(ValueError, match=kind):
        bound_rule(kind, arguments)
