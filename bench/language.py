"""Transformer-XL: speed beside PyTorch, the paper's model, and small models on public text."""

import argparse
import os
import random
import subprocess
from pathlib import Path

from common import best_peer, header, kernel_set, options, row, run, run_parts, settings, urpe

PAPER = ["--preset", "transformer-xl-wt103"]
DEPTHS, DEPTH_STEPS = (2, 4, 8), 1000


def write_zipf_text(folder: Path, vocabulary: int, count: int) -> None:
    """Words with the peer's frequencies, and at the end every word once."""
    words = ["<unk>", *(f"w{number}" for number in range(vocabulary - 2))]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    drawn = random.Random(0).choices(words, weights, k=count)
    (folder / "train.txt").write_text(" ".join(drawn + words))
    (folder / "valid.txt").write_text(" ".join(drawn[:100]))


def speed(args: argparse.Namespace, folder: Path) -> None:
    write_zipf_text(folder, 33_278, 3_000_000)
    header("Dropout", "urpe tokens/s", "MiB", "PyTorch tokens/s", "MiB", "Ratio")
    for dropout in (0, 0.1):
        chosen = settings(f"layers=4 batch_size=8 steps=30 dropout={dropout}")
        ours = urpe(args, "train", folder, "-o", os.devnull, *PAPER, *chosen)
        peer = best_peer(args, "transformer_xl.py", "--dropout", dropout)
        rates = ours.result["tokens_per_s"], peer["tokens_per_s"]
        figures = rates[0], ours.peak_mib, rates[1], peer["peak_rss_mib"]
        row(dropout, *(f"{x:.0f}" for x in figures), f"{rates[0] / rates[1]:.2f}")


def full_size(args: argparse.Namespace, folder: Path) -> None:
    """A few steps of each preset, and then generation with a full window."""
    header(
        "Preset", "Parameters", "Training tokens/s", "MiB", "Generated tokens/s", "GB/s", "Share"
    )
    for preset, vocabulary, steps in (("small", 33_278, 10), ("wt103", 267_735, 3)):
        write_zipf_text(folder, vocabulary, 3_000_000)
        model = folder / "model"
        words = ["--preset", f"transformer-xl-{preset}", *settings(f"steps={steps}")]
        trained = urpe(args, "train", folder, "-o", model, *words)
        size = 4 * trained.result["parameters"]
        rate = urpe(args, "generate", model, "--prompt", "w1 " * 640).result["tokens_per_s"]
        program = args.urpe.parent / "bench" / f"bandwidth.{kernel_set(args)}"
        bandwidth = run(program, args.threads, size >> 20).result["gb_per_s"]
        figures = trained.result["tokens_per_s"], trained.peak_mib, rate
        cells = [f"{x:.0f}" for x in figures]
        row(preset, f"{size // 4:,}", *cells, bandwidth, f"{rate * size / bandwidth / 1e9:.0%}")


def reading(args: argparse.Namespace, folder: Path) -> None:
    """As many tokens as WikiText-103 has, with a tiny model so that the data sets the memory."""
    write_zipf_text(folder, 267_735, 762_000)
    text = (folder / "train.txt").read_text() + "\n"
    with (folder / "train.txt").open("w") as file:
        file.writelines([text] * 100)
    chosen = settings("layers=1 width=8 heads=1 feed_forward=8 steps=1")
    done = urpe(args, "train", folder, "-o", os.devnull, *chosen)
    header("Tokens", "Wall s", "Peak MiB")
    row(f"{done.result['examples']['train']:,}", f"{done.wall_s:.0f}", f"{done.peak_mib:.0f}")


def report(args: argparse.Namespace, name: str, data: str, model: Path, *words: object) -> None:
    done = urpe(args, "train", args.data / data, "-o", model, *words)
    result = done.result
    scores = [f"{result[part][result['metric']]:.2f}" for part in ("valid", "test")]
    row(name, f"{result['parameters']:,}", *scores, result["steps"], f"{done.wall_s:.0f}")


def score_header(first: str) -> None:
    header(first, "Parameters", "Validation", "Test", "Steps", "Wall s")


def depth(args: argparse.Namespace, folder: Path) -> None:
    score_header("WikiText-2, perplexity")
    for layers in args.depths:
        for gated in ("false", "true"):
            chosen = settings(f"layers={layers} urpe={gated} steps={DEPTH_STEPS}")
            report(args, f"{layers} layers, urpe={gated}", "wikitext-2", folder / "model", *chosen)


def default(args: argparse.Namespace, folder: Path) -> None:
    score_header("WikiText-2, perplexity")
    report(args, "defaults", "wikitext-2", folder / "model")


def shakespeare(args: argparse.Namespace, folder: Path) -> None:
    score_header("Shakespeare, bits per byte")
    model = folder / "model"
    chosen = settings("unit=bytes max_seconds=300")
    report(args, "five minutes", "tinyshakespeare/input.txt", model, *chosen)
    sampling = ["--prompt", "ROMEO:", "--tokens", "300", "--temperature", "0.8"]
    subprocess.run([args.urpe, "generate", model, *sampling], check=True)


def main() -> None:
    parts = {
        part.__name__: part for part in (speed, full_size, reading, depth, default, shakespeare)
    }
    parser = options(__doc__, list(parts))
    parser.add_argument("--depths", nargs="+", type=int, default=DEPTHS)
    run_parts(parser.parse_args(), parts)


if __name__ == "__main__":
    main()
