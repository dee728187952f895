import json
import random
from pathlib import Path
from xml.etree import ElementTree

import pytest
from helpers import SMALL, predict, refused, rows_of, urpe, urpe_json, write, write_jsonl

LEARNS = [*SMALL, "--epochs", 15, "--set", "learning_rate=0.01"]


def records_of(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def test_synthetic_tasks():
    sizes = urpe_json(
        "dataset", "even-token", "-o", "e", "--length", 6, "--vocabulary", 3, "--count", 50
    )
    records = records_of("e/train.jsonl")
    assert len(records) == sizes["train"] == 50 and len(records_of("e/test.jsonl")) == sizes["test"]
    assert all(r["labels"] == r["tokens"][1::2] + [3] * 3 for r in records)
    assert {token for r in records for token in r["tokens"]} == {0, 1, 2}
    assert records[:5] != records_of("e/valid.jsonl")
    assert urpe_json("train", "e", "--dry-run")["settings"]["tie"] == "true"
    assert "even length" in refused("dataset", "even-token", "-o", "e", "--length", 5, status=2)
    assert "65536" in refused("dataset", "position-id", "-o", "e", "--length", 65537, status=2)


def test_position_identification_needs_c():
    urpe("dataset", "position-id", "-o", "d", "--length", 8, "--vocabulary", 1, "--count", 100)
    assert urpe_json("train", "d", "-o", "m", *LEARNS)["test"]["accuracy"] == 1
    assert urpe_json("evaluate", "m", "d")["accuracy"] == 1
    assert all(
        json.loads(r["pred_labels"]) == list(range(8)) for r in predict("m", "d/valid.jsonl")
    )
    assert urpe_json("train", "d", "-o", "m", *LEARNS, "--no-urpe")["test"]["accuracy"] < 0.4


@pytest.mark.parametrize(
    ("label", "task"),
    [
        (lambda words: words.count("a") / len(words), "regression"),
        (lambda words: "a" in words, "classification"),
        (lambda words: "has <a>" if "a" in words else "none", "multiclass"),
        (lambda words: [None if w == "c" else w.upper() for w in words], "multiclass"),
    ],
    ids=["number", "truth", "word", "words"],
)
def test_kinds_of_label(label, task):
    rng = random.Random(0)
    sequences = [rng.choices("abcd", k=rng.randint(2, 6)) for _ in range(200)]
    write_jsonl(
        "d.jsonl", [{"id": i, "tokens": s, "label": label(s)} for i, s in enumerate(sequences)]
    )
    urpe("train", "d.jsonl", "-o", "m", *LEARNS)
    assert urpe_json("info", "m")["settings"]["task"] == task
    scores = urpe_json("evaluate", "m", "d.jsonl")
    assert scores.get("accuracy", scores.get("r2")) > 0.9
    rows = predict(
        "m", "-", "--format", "jsonl", stdin='{"tokens": ["a"]}\n{"tokens": ["z"], "x": 1}'
    )
    assert rows[0]["pred_label"] and rows[1]["x"] == "1"
    assert rows[1]["note"] == "the token 'z' is outside the vocabulary"


GOOD = json.dumps({"tokens": [0, 1, 2], "labels": [2, 1, 0]}) + "\n"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('{"tokens": [0, 1], "labels": [0]}', "the labels' length is 1"),
        ('{"tokens": [0, 1], "labels": 0}', "expected a list"),
        ('{"tokens": [0, 1', "malformed JSON"),
        ("[0, 1]", "the line is no JSON object"),
        ('{"tokens": [0, 3], "labels": [0, 0]}', "the token 3 is outside the vocabulary"),
        ('{"tokens": [-1], "labels": [0]}', "the token -1 is outside the vocabulary"),
        ('{"tokens": [0.5], "labels": [0]}', "the token 0.5 is outside the vocabulary"),
        ('{"tokens": ["a"], "labels": [0]}', "a token is a word"),
        ('{"tokens": [], "labels": []}', "the tokens must be a list"),
        ('{"tokens": [0, 0, 0, 0], "labels": [0, 0, 0, 0]}', "the sequence is too long"),
        pytest.param(
            json.dumps({"tokens": [0] * 65537}),
            "the sequence has 65537 tokens; the limit is 65536",
            id="long",
        ),
    ],
)
def test_bad_lines(line, words):
    urpe("train", write("good.jsonl", GOOD), "-o", "m", *SMALL, "--set", "position=learned")
    write("d.jsonl", "\ufeff" + GOOD + "\r\n" + line + "\n" + GOOD)
    assert f"d.jsonl:3: {words}" in urpe("evaluate", "m", "d.jsonl").stderr
    assert f"d.jsonl:3: {words}" in refused("evaluate", "m", "d.jsonl", "--strict")
    assert len(rows_of(urpe("predict", "m", "d.jsonl").stdout)) == 3


def test_strings_stay_strings():
    classes = ["1.10", "1.1", "true", "[A]", "[1]"]
    write_jsonl("d.jsonl", [{"tokens": [i], "label": c} for i, c in enumerate(classes)] * 9)
    urpe("train", "d.jsonl", "-o", "m", *SMALL)
    assert urpe_json("info", "m")["settings"]["task"] == "multiclass"
    assert {row["pred_label"] for row in predict("m", "d.jsonl")} <= set(classes)
    assert urpe_json("train", "d.jsonl", "--dry-run")["skipped"] == 0


@pytest.mark.parametrize(
    "bad",
    [
        {"tokens": [999999], "labels": [0, 0]},
        {"tokens": ["a"], "labels": [0]},
        {"tokens": [0], "labels": ["a"]},
    ],
)
def test_a_skipped_row_leaves_no_trace(bad):
    plans = [
        urpe_json("train", write("d.jsonl", first + GOOD * 3), "--dry-run")
        for first in ("", json.dumps(bad) + "\n")
    ]
    assert plans[1] == plans[0] | {"skipped": 1}


def test_an_unknown_class_counts_as_a_mistake():
    known = {"tokens": [0], "label": "a"}
    urpe("train", write_jsonl("d.jsonl", [known]), "-o", "m", *SMALL)
    write_jsonl("d.jsonl", [known, known | {"label": "b"}])
    assert urpe_json("evaluate", "m", "d.jsonl")["accuracy"] == 0.5


def test_the_mark_for_no_label_also_holds_in_evaluation():
    write_jsonl("d.jsonl", [{"tokens": [0, 1, 2], "labels": [0.5, -100, 1.5]}])
    urpe("train", "d.jsonl", "-o", "m", *SMALL)
    assert urpe_json("evaluate", "m", "d.jsonl")["rmse"] < 5


def test_a_json_document_is_not_json_lines():
    write("d.json", json.dumps([{"tokens": [1], "label": 1}], indent=2))
    assert "d.json:1: not JSON Lines" in refused("train", "d.json", "-o", "m")


@pytest.mark.slow
def test_the_longest_sequence():
    urpe(
        "train", write("d.jsonl", GOOD), "-o", "m", *SMALL, "--set", "heads=1", "--set", "causal=1"
    )
    (row,) = predict("m", write_jsonl("long.jsonl", [{"tokens": [1] * 65536}]))
    assert len(json.loads(row["pred_labels"])) == 65536


def test_the_papers_preset():
    urpe("dataset", "position-id", "-o", "d", "--count", 10)
    plans = [
        urpe_json("train", "d", "--preset", "encoder-paper", "--dry-run", *x)
        for x in ([], ["--no-urpe", "--epochs", 1])
    ]
    assert plans[0]["parameters"] - plans[1]["parameters"] == 3060
    assert [plan["settings"]["steps"] for plan in plans] == [40000, 0]


@pytest.mark.parametrize(
    ("settings", "titles"),
    [
        ("position=toeplitz", "BC"),
        ("position=t5", "BC"),
        ("causal=true", "BC"),
        ("position=xl", "C"),
        ("urpe=false", "B"),
        (None, "BC"),
    ],
)
def test_plot(model, settings, titles):
    if settings:
        model = "m"
        urpe("train", write("d.jsonl", GOOD), "-o", model, *SMALL, "--set", settings)
    urpe("info", model, "--plot", "p.svg")
    elements = list(ElementTree.parse("p.svg").iter())
    assert "".join(e.text[0] for e in elements if e.get("font-weight") == "bold") == titles


@pytest.mark.parametrize(
    "args", [["attention"], ["attention", "--backward", "--causal"], ["encoder", "--no-urpe"]]
)
def test_bench(args):
    result = urpe_json("bench", *args, "--batch", 2, "--length", 9, "--heads", 2, "--head-dim", 5)
    assert min(result["ms"], result["gflops"], result["peak_rss_mib"]) > 0
