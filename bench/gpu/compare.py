"""Time urpe beside PyTorch on one GPU and print Markdown tables of milliseconds per call.

PyTorch runs eagerly and compiled, each both directly and replayed from a CUDA graph, which removes
its launch overhead. The speed-up is over the best of the four. Both sides take the median of 7
rounds of back-to-back calls on random inputs, after a warm-up.
"""

import argparse
import importlib
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import graph_model
import torch
from torch import Tensor

sys.path.append(str(Path(__file__).parents[1] / "peers"))
attention = importlib.import_module("attention")

HEADS, HEAD_DIM, NODES = 12, 64, 24
ROUNDS, CALLS = 7, 20
SHAPES = ["32x128", "8x512", "1x2048", "1x4096", "64x512", "8x2048"]
PEERS = ["eager", "eager, CUDA graph", "compiled", "compiled, CUDA graph"]

Step = Callable[[], object]


def milliseconds(step: Step) -> float:
    times = []
    for _ in range(1 + ROUNDS):
        start = time.perf_counter()
        for _ in range(CALLS):
            step()
        torch.cuda.synchronize()
        times.append(1000 * (time.perf_counter() - start) / CALLS)
    return statistics.median(times[1:])


def direct_and_replayed(step: Step) -> list[float]:
    # A capture can't use the default stream, where autograd would otherwise keep its nodes.
    stream = torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        direct = milliseconds(step)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        step()
    return [direct, milliseconds(graph.replay)]


def attention_step(attend: Callable[..., Tensor], batch: int, length: int, n_tables: int) -> Step:
    with torch.device("cuda"):
        upstream, *inputs = (torch.randn(batch, HEADS, length, HEAD_DIM) for _ in range(4))
        inputs += [0.1 * torch.randn(HEADS, 2 * length - 1) + mean for mean in range(n_tables)]
    for tensor in inputs:
        tensor.requires_grad_()
    return lambda: torch.autograd.grad(attend(*inputs, False), inputs, upstream)


def urpe_step(batch: int, length: int, compiled: bool) -> Step:
    attend = torch.compile(attention.urpe, dynamic=False) if compiled else attention.urpe
    return attention_step(attend, batch, length, 2)


def print_row(*cells: object) -> None:
    texts = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)


def print_head(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    print_row(*columns)
    print_row(*["---"] * len(columns))


def compare(command: list[str], make_step: Callable[[bool], Step], tf32: bool) -> list[object]:
    """urpe's time, PyTorch's four, and the speed-up."""
    torch.compiler.reset()
    torch.cuda.empty_cache()
    environment = os.environ | {"URPE_TF32": str(int(tf32))}
    ours = float(subprocess.check_output(command, env=environment))
    theirs = direct_and_replayed(make_step(False)) + direct_and_replayed(make_step(True))
    return [ours, *theirs, f"{min(theirs) / ours:.2f}x"]


def compare_attention(program: str, shapes: list[str], tf32: bool, precision: str) -> None:
    # SDPA and FlexAttention can't apply C after the softmax. SDPA shows what less work costs.
    title = f"Attention, forward and backward, {HEADS} heads of {HEAD_DIM}, {precision}"
    print_head(title, "batch x length", "urpe", *PEERS, "speed-up", "SDPA without B or C")
    for shape in shapes:
        batch, length = map(int, shape.split("x"))
        command = [program, "attention", str(batch), str(length)]
        try:
            cells = compare(command, partial(urpe_step, batch, length), tf32)
            plain = min(direct_and_replayed(attention_step(attention.plain, batch, length, 0)))
            print_row(shape, *cells, plain)
        except torch.OutOfMemoryError:
            print_row(shape, "PyTorch ran out of memory")


def compare_training(program: str, batches: list[int], tf32: bool, precision: str) -> None:
    title = f"A training step of the default graph model, {NODES} nodes a graph, {precision}"
    print_head(title, "batch", "urpe", *PEERS, "speed-up")
    for batch in batches:
        command = [program, "train", str(batch), str(NODES)]
        print_row(batch, *compare(command, partial(graph_model.training_step, batch, NODES), tf32))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the built gpu_bench")
    parser.add_argument("--shapes", nargs="*", default=SHAPES, help="of attention: BATCHxLENGTH")
    parser.add_argument("--batches", nargs="*", type=int, default=[32, 512], help="of training")
    args = parser.parse_args()
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    for tf32, precision in ((False, "float32"), (True, "TF32")):
        torch.set_float32_matmul_precision("high" if tf32 else "highest")
        if args.shapes:
            compare_attention(args.program, args.shapes, tf32, precision)
        if args.batches and not tf32:
            compare_training(args.program, args.batches, tf32, precision)


if __name__ == "__main__":
    main()
