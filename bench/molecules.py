"""Accuracy, speed and memory of the default model, beside the same recipe in PyTorch."""

import argparse
import os
import statistics
import tempfile
from pathlib import Path

from common import header, options, peer, row, urpe

TARGETS = ["esol-random", "esol-scaffold", "lipophilicity-scaffold"]
UNTUNED = {
    "FreeSolv": ("moleculenet/SAMPL.csv", "expt", "rmse"),
    "BBBP": ("splits/bbbp-scaffold.csv", "p_np", "roc-auc"),
}


def score(args: argparse.Namespace, name: str, metric: str, *words: object) -> None:
    runs = [urpe(args, "train", *words, "-o", os.devnull, "--seed", seed) for seed in range(3)]
    values = [run.result["test"][metric] for run in runs]
    seconds = statistics.mean(run.wall_s for run in runs)
    seeds = ", ".join(f"{value:.3f}" for value in values)
    row(name, metric, f"{statistics.mean(values):.3f}", seeds, f"{seconds:.0f}")


def speed(args: argparse.Namespace, folder: Path) -> None:
    data, model = args.data / "splits" / "esol-random.csv", folder / "model"
    header("Training on ESOL, 30 epochs", "Wall s", "CPU s", "Peak MiB")
    probe = peer("probe.py", data, "--epochs", 30)
    loop = f"{probe.cpu_s:.1f} ({probe.result['cpu_s']} in its loop)"
    row("PyTorch probe, 1 thread", f"{probe.wall_s:.1f}", loop, f"{probe.peak_mib:.0f}")
    for threads in (1, args.threads):
        run = urpe(args, "train", data, "-o", model, "--epochs", 30, threads=threads)
        row(
            f"urpe, {threads} thread(s)",
            f"{run.wall_s:.1f}",
            f"{run.cpu_s:.1f}",
            f"{run.peak_mib:.0f}",
        )
    header("Predicting, start to exit", "Wall s", "Peak MiB")
    one = folder / "one.csv"
    one.write_text("smiles\nCC(=O)Oc1ccccc1C(=O)O\n")
    for path, repeats in ((one, 9), (args.data / "zinc-subset" / "train.csv", 3)):
        runs = [urpe(args, "predict", model, path, "-o", folder / "out") for _ in range(repeats)]
        seconds = statistics.median(run.wall_s for run in runs)
        row(f"{runs[0].result['rows']} molecule(s)", f"{seconds:.3f}", f"{runs[0].peak_mib:.0f}")


def main() -> None:
    args = options(__doc__, ["accuracy", "untuned", "speed"]).parse_args()
    if {"accuracy", "untuned"} & set(args.only):
        header("Data", "Test metric", "Mean", "Seeds 0, 1, 2", "Wall s")
    for name in TARGETS if "accuracy" in args.only else []:
        score(args, name, "rmse", args.data / "splits" / f"{name}.csv")
    for name, (path, target, metric) in UNTUNED.items() if "untuned" in args.only else []:
        score(args, name, metric, args.data / path, "--target-columns", target)
    if "speed" in args.only:
        with tempfile.TemporaryDirectory() as folder:
            speed(args, Path(folder))


if __name__ == "__main__":
    main()
