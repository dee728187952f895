"""The synthetic tasks of Luo et al. 2022: no positions, a relative bias, and URPE."""

import argparse
import os
import tempfile

from common import header, options, row, urpe

MODELS = {
    "urpe": [],
    "rpe": ["--no-urpe"],
    "none": ["--no-urpe", "--set", "position=none"],
}
# Chosen on the validation part at vocabulary 1,000.
EVEN_TOKEN_SETTINGS = [
    "learning_rate=0.006",
    "table_rate=15",
    "gate_rate=15",
    "weight_decay=0.2",
    "table_decay=0.05",
    "bias_std=2",
]
BASELINE_SECONDS = 180


def run_task(args: argparse.Namespace, task: str, vocabulary: int, folder: str) -> None:
    """The baselines take URPE's steps, but stop after three minutes except at vocabulary 10."""
    count, steps, settings = 3200, 400, []
    if task == "even-token":
        count, steps, settings = min(8 * args.steps, 80000), args.steps, EVEN_TOKEN_SETTINGS
    shape = ["--length", args.length, "--vocabulary", vocabulary, "--count", count]
    urpe(args, "dataset", task, "-o", folder, *shape)
    for model in args.models:
        words = [word for s in [*settings, f"steps={steps}"] for word in ("--set", s)]
        if model != "urpe" and vocabulary != 10:
            words += ["--max-seconds", str(BASELINE_SECONDS)]
        run = urpe(args, "train", folder, "-o", os.devnull, *words, *MODELS[model])
        accuracy = run.result["test"]["accuracy"]
        row(task, vocabulary, model, f"{accuracy:.2%}", run.result["steps"], f"{run.wall_s:.0f}")


def main() -> None:
    parser = options(__doc__, ["position-id", "even-token"])
    parser.add_argument("--length", type=int, default=128)
    parser.add_argument("--vocabularies", nargs="+", type=int, default=[10, 1000, 10000])
    parser.add_argument("--models", nargs="+", choices=list(MODELS), default=list(MODELS))
    parser.add_argument("--steps", type=int, default=20000, help="for even-token")
    args = parser.parse_args()
    header("Task", "Vocabulary", "Model", "Test accuracy", "Steps", "Wall s")
    for task in args.only:
        for vocabulary in args.vocabularies:
            with tempfile.TemporaryDirectory() as folder:
                run_task(args, task, vocabulary, folder)


if __name__ == "__main__":
    main()
