import gzip
import json
import math
import random
from pathlib import Path

import pytest
from helpers import SMALL, molecule_rows, predict, refused, table_text, urpe, urpe_json, write
from safetensors import safe_open

TINY = [*SMALL, "--set", "feed_forward=32", "--set", "segment=12", "--set", "memory=6"]
SENTENCES = ["the cat sat on a mat", "one dog ran in our park", "Émile lit le journal"]


def prose(count=300, seed=0):
    """Each line's first word settles the rest of it."""
    return "".join(line + "\n" for line in random.Random(seed).choices(SENTENCES, k=count))


@pytest.fixture(scope="module")
def words(tmp_path_factory):
    path = write(tmp_path_factory.mktemp("text") / "prose.txt", prose())
    options = ["--epochs", 12, "--set", "learning_rate=0.02", "--set", "cutoff1=8"]
    urpe("train", path, "-o", path.with_name("model"), *TINY, *options)
    return path.with_name("model")


def vocabulary(path):
    with safe_open(path, "np") as file:
        return json.loads(file.metadata()["model"])["inputs"]["words"]


def test_it_learns_and_continues_a_text(words):
    scores = urpe_json("evaluate", words, write("new.txt", prose(seed=1)))
    assert list(scores) == ["perplexity"]
    assert 3 ** (1 / 7) < scores["perplexity"] < 1.5
    greedy = ["generate", words, "--temperature", 0, "--tokens", 5]
    assert urpe(*greedy, "--prompt", "one dog").stdout == "one dog ran in our park\n"
    assert urpe_json(*greedy, "--prompt", "a mat\r\nthe cat ")["text"] == "sat on a mat\n"


def test_a_seed_repeats_its_text(words):
    options = ["--tokens", 60, "--top-k", 5, "--top-p", 0.95]
    a, b, c = (urpe("generate", words, *options, "--seed", seed).stdout for seed in (1, 1, 2))
    assert a == b != c
    assert len(a.split()) + a.count("\n") in (60, 61)


def test_each_line_gets_its_own_log_probability(words):
    lines = ["the cat sat on a mat", "mat a on sat cat the", "", "the zebra", "=1+1", "a " * 70000]
    rows = predict(words, write("lines.txt", "\n".join([*lines, lines[0]])))
    values = [float(row["pred_log_probability"] or "nan") for row in rows]
    assert math.log(1 / 20) < values[0] < 0 and values[1] < values[0] - 5
    assert values[6] == pytest.approx(values[0], abs=1e-4)
    assert [row["note"] for row in rows[:4]] == ["", "", "", "1 unknown word"]
    assert rows[4]["text"] == "'=1+1"
    assert math.isnan(values[5]) and "the limit is 65536" in rows[5]["note"]


def test_the_vocabulary_is_the_benchmarks():
    Path("data").mkdir()
    write("data/wiki.train.tokens", "b\xa0c a\tc\n\n d a <unk> c\n")
    write("data/wiki.valid.tokens", "a e\n")
    done = urpe("train", "data", "-o", "model", *TINY)
    assert vocabulary("model") == ["<eos>", "c", "a", "b", "d", "<unk>"]
    assert "1 word is outside the vocabulary" in done.stderr
    assert "tokens: 11 train, 3 valid, 0 test" in done.stdout
    urpe("train", "data", "-o", "model", *TINY, "--set", "min_count=2")
    assert vocabulary("model") == ["<eos>", "c", "<unk>", "a"]


@pytest.mark.parametrize("unit", ["words", "bytes"])
def test_any_way_of_saving_gives_the_same_model(unit):
    text = prose(60)
    forms = {
        "plain.txt": text,
        "windows.TXT": "\ufeff" + text.replace("\n", "\r\n"),
        "mac.tokens": text.replace("\n", "\r")[:-1],
        "packed.txt.gz": gzip.compress(text.encode()),
    }
    models = set()
    for name, content in forms.items():
        urpe("train", write(name, content), "-o", "model", *TINY, "--set", f"unit={unit}")
        models.add(Path("model").read_bytes())
    urpe(
        "train", "-", "--format", "text", "-o", "model", *TINY, "--set", f"unit={unit}", stdin=text
    )
    assert models == {Path("model").read_bytes()}


def test_bytes_need_no_encoding():
    data = write("latin.txt", prose(40).encode("latin-1"))
    assert "not UTF-8" in (error := refused("train", data, "-o", "model")) and "latin.txt:" in error
    report = urpe_json("train", data, "-o", "model", *TINY, "--set", "unit=bytes")
    test = report["test"]
    assert report["metric"] == "bits-per-byte"
    assert test["perplexity"] == pytest.approx(2 ** test["bits-per-byte"])
    assert "\ufffd" in urpe_json("generate", "model", "--temperature", 100)["text"]


@pytest.mark.slow
def test_a_line_may_be_longer_than_a_tables():
    report = urpe_json("train", write("one.txt", "abcdefgh " * 2_000_000), "--dry-run")
    assert sum(report["examples"].values()) == 2_000_001


def test_the_smallest_texts_train():
    for text in ("a", "a b c\n" * 11):
        assert urpe_json("train", write("tiny.txt", text), "-o", "model", *TINY)["steps"] == 2


def test_a_table_saved_as_txt_is_no_text():
    data = write("table.txt", table_text([["SMILES", "y"], *molecule_rows()], delimiter="\t"))
    assert urpe_json("train", data, "--dry-run")["inputs"]["kind"] == "molecules"
    data = write("story.txt", "She smiles, and waves.\nsmiles\n")
    assert urpe_json("train", data, "--dry-run")["inputs"]["kind"] == "text"


def test_schedules_and_validation_by_steps():
    options = ["--set", "steps=7", "--set", "validate_every=3", "--set", "schedule=cosine"]
    done = urpe("train", write("prose.txt", prose()), "-o", "model", *TINY, *options)
    assert done.stderr.count("valid perplexity") == 3


def test_bad_requests_say_why(words, model, clean):
    for content in ("", " \r\n\n"):
        assert "empty.txt: the file is empty" in refused(
            "train", write("empty.txt", content), "-o", "m"
        )
    assert "is empty" in refused("evaluate", words, "empty.txt")
    assert "is empty" in refused("predict", words, write("empty.txt", ""))
    assert "only one of text" in refused("generate", model, status=2)
    assert "needs a number" in refused("generate", words, "--temperature", "hot", status=2)
    assert "top-p" in refused("generate", words, "--top-p", 2, status=2)
    assert "<unk>" in urpe("generate", words, "--prompt", "zebra").stderr
    data = write("prose.txt", prose())
    for option, cause in [("task=regression", "does not suit"), ("cutoff2=5", "must rise")]:
        assert cause in refused("train", data, "-o", "m", "--set", option, status=2)
    assert "reads text" in refused(
        "train", clean, "-o", "m", "--preset", "transformer-xl-small", status=2
    )
