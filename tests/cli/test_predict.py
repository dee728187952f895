import gzip
import random
import resource
from pathlib import Path

import pytest
from helpers import predict, predict_smiles, refused, rows_of, urpe, urpe_json, write, write_table

SPELLINGS = [
    ["CCO", "OCC", "[H]OC([H])([H])C", "C(O)C", "[CH3:1][CH2:7]O", "CCO |$;;x$|", '" CCO "'],
    ["Oc1ccccc1", "C1=CC=C(O)C=C1", "c1cc(O)ccc1"],
    ["C[C@H](N)C(=O)O", "N[C@@H](C)C(=O)O", "OC(=O)[C@@H](N)C"],
    ["C/C=C/CO", "C\\C=C\\CO", "OC/C=C/C"],
    ["N=C(C)CC", "[H]/N=C(/C)CC", "[H]/N=C(\\C)CC"],
    ["C/C=C/[C@H](N)O", '"C/C=C/[C@H](N)O |(0,0,;1,1,;2,0,;3,1,;3,2,;4,0,),wU:3.3|"'],
    ["CCN.Cl", "Cl.CCN"],
    ["C[N+](=O)[O-]", "CN(=O)=O"],
    ["C12C3C4C1C5C2C3C45", "C12C3C4C1C1C4C3C21"],
    ["C1CC2CCC1CC2", "C12CCC(CC1)CC2"],
    ["CC(C)O", "[CH3:1][C@H]([CH3:2])O"],
]


@pytest.mark.parametrize("spellings", SPELLINGS, ids=lambda s: s[0])
def test_spelling_plays_no_part(model, spellings):
    values = predict_smiles(model, spellings)
    assert max(values) - min(values) < 1e-6


def test_stereoisomers_can_be_told_apart():
    isomers = ["C[C@H](N)CO", "C[C@@H](N)CO", "C/C=C/CO", "C/C=C\\CO"]
    write_table("d.csv", [["smiles", "y"], *zip(isomers, [1, 3, 5, 7], strict=True)])
    urpe("train", "d.csv", "-o", "m", "--set", "layers=1", "--epochs", 150)
    assert predict_smiles("m", isomers) == pytest.approx([1, 3, 5, 7], abs=0.4)


def test_batch_and_order_play_no_part(model):
    rng = random.Random(0)
    smiles = ["".join(rng.choices("CCNO", k=rng.randint(1, 9))) for _ in range(2100)]
    together = predict_smiles(model, smiles)
    assert predict_smiles(model, smiles[::-1]) == pytest.approx(together[::-1], abs=1e-6)
    assert predict_smiles(model, smiles[1500:1501]) == pytest.approx(together[1500:1501], abs=1e-6)


def test_unusable_rows_keep_their_place(model):
    smiles = ["CC", "CC(", "C1CC", "", "C(C)(C)(C)(C)C", "c1cccc1", "[Qq]", "CC O", "C[Se]C"]
    write_table("d.csv", [["id", "smiles"], *enumerate(smiles)])
    done = urpe("predict", model, "d.csv")
    rows = rows_of(done.stdout)
    assert [row["smiles"] for row in rows] == smiles
    assert rows[0]["pred_y"] and not rows[0]["note"]
    for line, row in enumerate(rows[1:-1], 3):
        assert not row["pred_y"] and f"d.csv:{line}: {row['note']}" in done.stderr
    assert rows[-1]["pred_y"] and "Se" in rows[-1]["note"]
    assert "d.csv:3" in refused("predict", model, "d.csv", "--strict", "-o", "out.csv")
    assert "no row is usable" in refused("predict", model, "-", "-o", "out.csv", stdin="smiles\nC(")
    assert not list(Path().glob("out*"))


@pytest.mark.parametrize(
    "text", ["CC\nO", "CC\u00e9", "CC\u2013O", "CC\u200bO", "CC\x1bO"], ids=ascii
)
def test_a_molecule_is_never_cut_short(model, text):
    rows = predict(model, write_table("d.csv", [["smiles"], ["C"], [text]]))
    assert not rows[1]["pred_y"] and "not valid SMILES" in rows[1]["note"]


@pytest.mark.slow
def test_size_limit(model):
    smiles = ["C" * 2000, "C1" + "C" * 1998 + "C1", "C" * 2001, "C" * 40000, "C" * 3000000]
    rows = predict(model, "-", stdin="\n".join(["smiles", *smiles]))
    assert [bool(row["pred_y"]) for row in rows] == [True, True, False, False, False]
    assert all("limit is 2000" in row["note"] for row in rows[2:])


def test_input_columns_are_never_overwritten(model):
    write_table("d.csv", [["smiles", "pred_y", "note"], ["CC", "1.50", 'a "b",\nc']])
    (row,) = predict(model, "d.csv")
    assert list(row) == ["smiles", "pred_y", "note", "pred_y_2", "note_2"]
    assert (row["pred_y"], row["note"]) == ("1.50", 'a "b",\nc')


def test_formulas_stay_text(model):
    cells = ["=1+1", "@SUM(A1)", "+cmd", "-2+3", "-0.25", "-", "a=b"]
    write_table("d.csv", [["smiles", "=x"], *[["C", cell] for cell in cells]])
    guarded = ["'" + cell for cell in cells[:4]] + cells[4:]
    assert [row["'=x"] for row in predict(model, "d.csv")] == guarded
    assert [row["=x"] for row in predict(model, "d.csv", "--verbatim")] == cells


def test_output_forms(model, clean):
    text = urpe("predict", model, clean).stdout
    assert urpe_json("predict", model, clean, "-o", "p.csv.gz")["predicted"] == 60
    urpe("predict", model, clean, "-o", "p.tsv")
    assert gzip.decompress(Path("p.csv.gz").read_bytes()).decode() == text
    assert Path("p.tsv").read_text() == text.replace(",", "\t")


def test_failed_writes_leave_older_files(model, clean):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))

    write("out", "older")
    assert "can't write" in refused("predict", model, clean, "-o", "out", preexec_fn=small_disk)
    assert "can't write" in refused(
        "train", clean, "-o", "out", "--epochs", 1, preexec_fn=small_disk
    )
    assert [path.read_text() for path in Path().iterdir()] == ["older"]
    assert "can't write" in refused("predict", model, clean, "-o", "/dev/full")
    assert "can't write" in refused("train", clean, "-o", "absent/m")
    assert "also an input" in refused("predict", model, clean, "-o", clean, status=2)
