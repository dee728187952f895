"""The synthetic tasks of Luo et al. 2022: no positions, a relative bias, and URPE."""

import argparse
import os
import tempfile

from common import header, options, row, settings, urpe

MODELS = {
    "urpe": [],
    "rpe": ["--no-urpe"],
    "none": ["--no-urpe", "--set", "position=none"],
}
# Chosen on the validation part. A quick B fixes each head on one offset before C has learnt where
# it is needed, so B is slow and C quick.
EVEN_TOKEN_SETTINGS = "heads=8 learning_rate=0.004 weight_decay=0.1 table_rate=0.1 gate_rate=200"
BASELINE_SECONDS = 60


def run_task(args: argparse.Namespace, task: str, vocabulary: int, folder: str) -> None:
    """The baselines take URPE's steps, but stop after a minute except at vocabulary 10."""
    count, steps, chosen = 3200, 400, ""
    if task == "even-token":
        steps = args.steps or (14000 if vocabulary <= 1000 else 24000)
        count, chosen = min(8 * steps, 80000), EVEN_TOKEN_SETTINGS
    shape = ["--length", args.length, "--vocabulary", vocabulary, "--count", count]
    urpe(args, "dataset", task, "-o", folder, *shape)
    for model in args.models:
        words = settings(chosen, f"steps={steps}")
        if model != "urpe" and vocabulary != 10:
            words += ["--max-seconds", str(BASELINE_SECONDS)]
        run = urpe(args, "train", folder, "-o", os.devnull, *words, *MODELS[model])
        scores = [f"{run.result[part]['accuracy']:.2%}" for part in ("valid", "test")]
        row(task, vocabulary, model, *scores, run.result["steps"], f"{run.cpu_s:.0f}")


def main() -> None:
    parser = options(__doc__, ["position-id", "even-token"])
    parser.add_argument("--length", type=int, default=128)
    parser.add_argument("--vocabularies", nargs="+", type=int, default=[10, 1000, 10000])
    parser.add_argument("--models", nargs="+", choices=list(MODELS), default=list(MODELS))
    parser.add_argument("--steps", type=int, help="for even-token")
    args = parser.parse_args()
    header("Task", "Vocabulary", "Model", "Validation", "Test", "Steps", "CPU s")
    for task in args.only:
        for vocabulary in args.vocabularies:
            with tempfile.TemporaryDirectory() as folder:
                run_task(args, task, vocabulary, folder)


if __name__ == "__main__":
    main()
