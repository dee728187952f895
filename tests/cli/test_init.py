import json

import pytest
from graph_files import community_tables, make_graphs, write_json, write_tables
from helpers import SMALL, predict, refused, urpe, write, write_jsonl, write_table
from safetensors.numpy import load_file


def sequences(_clean):
    rows = [{"tokens": list("abcde"[i % 3 :]), "label": "xy"[i % 2]} for i in range(30)]
    return write_jsonl("sequences.jsonl", rows)


CASES = {
    "graph": lambda clean: clean,
    "graphormer-zinc": lambda clean: clean,
    "graph-transformer-zinc": lambda _: write_json("graphs", make_graphs()),
    "graph-transformer": lambda _: write_tables("tables", *community_tables()),
    "encoder": sequences,
    "transformer-xl-small": lambda _: write("text.txt", "a b c\nb c a d\n" * 40),
}


def outputs(model, data):
    cells = [cell for row in predict(model, data) for key, cell in row.items() if "pred_" in key]
    return [json.loads(cell) if cell[-1].isdigit() else cell for cell in cells]


@pytest.mark.parametrize("preset", CASES)
def test_a_model_gains_c_unchanged_and_then_learns_it(preset, clean):
    data = CASES[preset](clean)
    urpe("train", data, "-o", "plain", "--preset", preset, *SMALL, "--no-urpe")
    urpe("train", data, "-o", "gained", "--init", "plain", "--epochs", 0)
    urpe("train", data, "-o", "learnt", "--init", "plain", "--epochs", 2)
    plain, gained, learnt = (load_file(name) for name in ("plain", "gained", "learnt"))
    assert set(gained) - set(plain) == {"gate"}
    assert all((gained[name] == values).all() for name, values in plain.items())
    assert outputs("gained", data) == pytest.approx(outputs("plain", data), abs=1e-6)
    assert (learnt["gate"] != gained["gate"]).any()


def test_settings_and_data_must_fit_the_model(model, clean):
    start = ["-o", "next", "--init", model]
    for option, cause in [
        ("width=32", "change the shape of"),
        ("layers=2", "add 'layers.1"),
        ("urpe=false", "leave out 'gate'"),
    ]:
        assert cause in refused("train", clean, *start, "--set", option, status=2)
    other = write_table("other.csv", [["smiles", "z"], ["CCO", 1.5]])
    assert "'y'" in refused("train", other, *start, status=(1, 2))
    assert "targets" in refused("train", other, *start, "--target-columns", "z", status=2)
    assert "absent" in refused("train", clean, "-o", "next", "--init", "absent")
