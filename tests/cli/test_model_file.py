import json
import random

import pytest
from helpers import FIXTURES, predict, refused, rows_of, urpe, urpe_json, write
from safetensors import safe_open
from safetensors.numpy import load_file, save_file


def metadata_of(path):
    with safe_open(path, "numpy") as file:
        return file.metadata()


def test_python_opens_it(model):
    info = urpe_json("info", model)
    tensors = load_file(model)
    sizes = [t.size for name, t in tensors.items() if not name.startswith("inputs.")]
    assert sum(sizes) == info["parameters"]
    assert tensors["layers.0.qkv.weight"].shape == (48, 16)
    metadata = metadata_of(model)
    assert metadata["format_version"] == "1"
    assert json.loads(metadata["model"])["training"]["rdkit"]


def test_the_order_of_tensors_plays_no_part(model, clean):
    save_file(load_file(model), "m", metadata_of(model))
    assert predict("m", clean) == predict(model, clean)


@pytest.mark.parametrize("stored", sorted(FIXTURES.glob("v*.safetensors")), ids=lambda p: p.stem)
def test_stored_models_keep_their_predictions(stored):
    wanted = rows_of(stored.with_suffix(".csv").read_text())
    data, ending = stored.with_suffix(".csv"), "_2"
    if "text" in wanted[0]:
        data, ending = write("lines.txt", "\n".join(row["text"] for row in wanted)), ""
    got = predict(stored, data)
    columns = [name for name in wanted[0] if name.startswith("pred_")]
    assert columns and len(got) == len(wanted)
    for row in got:
        for name in columns:
            assert json.loads(row[name + ending]) == pytest.approx(json.loads(row[name]), abs=1e-4)


def test_damage_is_noticed(model, clean):
    whole = model.read_bytes()
    rng = random.Random(0)
    header_end = 8 + int.from_bytes(whole[:8], "little")
    for size in [0, 5, 100, header_end, len(whole) - 1]:
        assert refused("predict", write("m", whole[:size]), clean).startswith("urpe: error: m: ")
    original = urpe("predict", model, clean).stdout
    for trial in range(40):
        damaged = bytearray(whole)
        damaged[rng.randrange(header_end if trial % 4 else len(whole))] ^= 1 << rng.randrange(8)
        done = urpe("predict", write("m", bytes(damaged)), clean, status=(0, 1))
        assert done.stdout == original or (not done.stdout and "error: m" in done.stderr)


def test_foreign_and_newer_files(model, clean):
    assert "not a model file" in refused("info", clean)
    save_file(load_file(model), "m")
    assert "not a model file of urpe" in refused("info", "m")
    save_file(load_file(model), "m", metadata_of(model) | {"format_version": "99"})
    assert "update urpe" in refused("info", "m")
    metadata = metadata_of(model)
    metadata["model"] = metadata["model"].replace('"width":16', '"width":16384')
    save_file(load_file(model), "m", metadata)
    assert "cut off" in refused("info", "m")
