"""Graphormer and the Graph Transformer: speed beside PyTorch, and accuracy on public data."""

import argparse
import os
import statistics
from pathlib import Path

from common import Run, best_peer, header, options, row, run, run_parts, settings, urpe

# The published schedules take days. These were chosen on the validation parts.
SHORT = "optimizer=muon warmup=0.05 clip=1 weight_decay=0.1"
GRAPHORMER = (
    f"{SHORT} batch_size=64 learning_rate=0.004 table_rate=10 gate_rate=10 "
    "dropout=0 attention_dropout=0"
)
SPARSE = f"{SHORT} batch_size=64 learning_rate=0.003"
BLOCK_MODELS = f"{SHORT} batch_size=8 learning_rate=0.003"

# A name, the preset, its settings with the epochs, and the seeds.
ZINC_RUNS = [
    ("graphormer", "graphormer-zinc", f"{GRAPHORMER} epochs=60", 2),
    ("graphormer-no-c", "graphormer-zinc", f"{GRAPHORMER} epochs=60 urpe=false", 2),
    ("sparse", "graph-transformer-zinc", f"{SPARSE} epochs=60", 2),
    *[
        (change, "graph-transformer-zinc", f"{SPARSE} epochs=20 {change}", 1)
        for change in [f"norm={norm}" for norm in ("batch", "layer", "instance", "graph")]
        + ["eigenvectors=0"]
    ],
    # Full attention has ten times the edges, so it gets few epochs, and a sparse run to match.
    ("full", "graph-transformer-zinc", f"{SPARSE} epochs=3 batch_size=32 full_graph=true", 1),
    ("not-full", "graph-transformer-zinc", f"{SPARSE} epochs=3 batch_size=32", 1),
]
BLOCK_MODEL_EPOCHS = {"pattern": 3, "cluster": 4}
PUBLIC: dict[str, list[str]] = {
    "tu/MUTAG": [],
    "tu/ENZYMES": [],
    "ogb/ogbg-molesol": [],
    "ogb/ogbg-molbace": [],
    "cora": [],
}


def train(args: argparse.Namespace, data: Path | str, *words: object) -> Run:
    return urpe(args, "train", data, "-o", os.devnull, *words)


def scores(runs: list[Run]) -> list[str]:
    metric = runs[0].result["metric"]
    valid, test = ([one.result[part][metric] for one in runs] for part in ("valid", "test"))
    return [
        metric,
        f"{statistics.mean(valid):.4f}",
        f"{statistics.mean(test):.4f}",
        ", ".join(f"{value:.4f}" for value in test),
        str(runs[0].result["epochs"]),
        f"{statistics.mean(one.cpu_s for one in runs):.0f}",
    ]


def score_header(first: str) -> None:
    header(first, "Metric", "Validation", "Test", "By seed", "Epochs", "CPU s")


def speed(args: argparse.Namespace, folder: Path) -> None:
    """Both sides take the same 2,048 molecules, with the peer's batch size and dropout."""
    lines = (args.data / "zinc-subset" / "train.csv").read_text().splitlines(keepends=True)
    data, model = folder / "train.csv", folder / "model"
    data.write_text("".join(lines[:2049]))
    (folder / "valid.csv").write_text("".join([lines[0], *lines[2049:2065]]))
    header("Model", "Pass", "urpe graphs/s", "MiB", "PyTorch graphs/s", "MiB", "Ratio")
    for name, chosen in (("graphormer", "dropout=0"), ("graph-transformer", "")):
        words = ["--preset", f"{name}-zinc", *settings(chosen, "epochs=10")]
        trained = urpe(args, "train", folder, "-o", model, *words)
        calls = [urpe(args, "predict", model, data, "-o", os.devnull) for _ in range(3)]
        predicting = 2048 / statistics.median(one.result["model_seconds"] for one in calls)
        for mode, rate, mib in (
            ("train", trained.result["examples_per_s"], trained.peak_mib),
            ("predict", predicting, calls[0].peak_mib),
        ):
            script = name.replace("-", "_") + ".py"
            peer = best_peer(args, script, "--data", data, "--mode", mode)
            figures = [rate, mib, peer["graphs_per_s"], peer["peak_rss_mib"]]
            row(name, mode, *(f"{x:.0f}" for x in figures), f"{rate / peer['graphs_per_s']:.1f}")


def zinc(args: argparse.Namespace, _folder: Path) -> None:
    score_header("ZINC subset")
    for name, preset, chosen, n_seeds in ZINC_RUNS:
        if not args.runs or name in args.runs:
            words = [args.data / "zinc-subset", "--preset", preset, *settings(chosen)]
            row(name, *scores([train(args, *words, "--seed", seed) for seed in range(n_seeds)]))


def block_models(args: argparse.Namespace, folder: Path) -> None:
    score_header("Task")
    for name, epochs in BLOCK_MODEL_EPOCHS.items():
        if not args.runs or name in args.runs:
            urpe(args, "dataset", name, "-o", folder)
            words = ["--preset", f"graph-transformer-{name}", "--epochs", str(epochs)]
            row(name, *scores([train(args, folder, *words, *settings(BLOCK_MODELS))]))


def public(args: argparse.Namespace, _folder: Path) -> None:
    score_header("Data")
    for name, words in PUBLIC.items():
        runs = [train(args, args.data / name, *words, "--seed", seed) for seed in range(3)]
        row(name, *scores(runs))
    sample = args.data / "pcqm4mv2-sample" / "pcqm4mv2-2k.csv"
    chosen = settings(SHORT, "batch_size=32 learning_rate=0.001 epochs=5")
    row("PCQM4Mv2 sample", *scores([train(args, sample, "--preset", "graphormer-pcqm4m", *chosen)]))


def large(args: argparse.Namespace, folder: Path) -> None:
    header("Nodes", "Eigenvectors s", "Residual", "Step s", "Peak MiB", "Test accuracy")
    chosen = settings("layers=3 width=32 edge_stream=false epochs=15 learning_rate=0.02")
    for n_nodes in (100_000, 1_000_000):
        solved = run(args.urpe.parent / "bench" / "large_graph", n_nodes, args.threads, folder)
        trained = train(args, folder, *chosen)
        row(
            f"{n_nodes:,}",
            solved.result["seconds"],
            solved.result["residual"],
            f"{1 / trained.result['examples_per_s']:.2f}",
            f"{trained.peak_mib:.0f}",
            f"{trained.result['test']['accuracy']:.3f}",
        )


def main() -> None:
    parts = {part.__name__: part for part in (speed, zinc, block_models, public, large)}
    parser = options(__doc__, list(parts))
    parser.add_argument("--runs", nargs="+", help="only these rows of zinc and block_models")
    run_parts(parser.parse_args(), parts)


if __name__ == "__main__":
    main()
