"""The default graph model and its training step in PyTorch, on batches without padding."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn

LAYERS, WIDTH, HEADS = 6, 64, 8
TOKEN_ROWS, PAIR_ROWS, REALS, TARGETS = 8, 42, 31, 2
RATE, DECAY, MOMENTUM = 2e-3, 0.1, 0.95


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.qkv, self.out = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.up, self.down = nn.Linear(WIDTH, 2 * WIDTH), nn.Linear(2 * WIDTH, WIDTH)

    def forward(self, x: Tensor, bias: Tensor, gate: Tensor) -> Tensor:
        q, k, v = self.qkv(self.norm1(x)).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        weights = (q * q.shape[-1] ** -0.5 @ k.mT + bias).softmax(-1) * gate
        x = x + self.out((weights @ v).transpose(1, 2).flatten(2))
        change: Tensor = self.down(F.gelu(self.up(self.norm2(x))))
        return x + change


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embedding, self.reals = nn.Embedding(TOKEN_ROWS, WIDTH), nn.Linear(REALS, WIDTH)
        self.pairs = nn.Embedding(PAIR_ROWS, 2 * HEADS)
        self.blocks = nn.ModuleList(Block() for _ in range(LAYERS))
        self.norm = nn.LayerNorm(WIDTH)
        self.head = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.GELU(), nn.Linear(WIDTH, TARGETS))

    def forward(self, tokens: Tensor, reals: Tensor, pairs: Tensor, labels: Tensor) -> Tensor:
        x = look_up(self.embedding, tokens) + self.reals(reals)
        tables = look_up(self.pairs, pairs).permute(0, 3, 1, 2).contiguous()
        for block in self.blocks:
            x = block(x, tables[:, :HEADS], tables[:, HEADS:])
        return F.mse_loss(self.head(self.norm(x).sum(1) / 20), labels)


def look_up(table: nn.Embedding, index: Tensor) -> Tensor:
    """As a product: for so small a table, a lookup's gradient would be a queue of atomics."""
    rows = torch.arange(table.num_embeddings, device=index.device)
    return (index[..., None] == rows).sum(-2).float() @ table.weight


def muon(groups: list[list[Tensor]], grads: list[list[Tensor]], momenta: list[Tensor]) -> None:
    """Updates each group of same-shaped matrices in batched products."""
    for weights, gradients, momentum in zip(groups, grads, momenta, strict=True):
        grad = torch.stack(gradients)
        x = grad + MOMENTUM * momentum.mul_(MOMENTUM).add_(grad)
        tall = x.shape[1] > x.shape[2]
        x = x.mT if tall else x
        x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-7)
        for _ in range(5):
            gram = x @ x.mT
            x = x.baddbmm(gram.baddbmm(gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
        updates = (x.mT if tall else x).contiguous().unbind()
        torch._foreach_mul_(weights, 1 - RATE * DECAY)
        torch._foreach_add_(weights, updates, alpha=-RATE * 0.2 * x.shape[2] ** 0.5)


def training_step(batch: int, nodes: int, compiled: bool) -> Callable[[], None]:
    """Gradient, clipping, Muon and AdamW on one batch that is already on the GPU."""
    with torch.device("cuda"):
        model = Model()
        inputs = (
            torch.randint(TOKEN_ROWS, (batch, nodes, 2)),
            torch.randn(batch, nodes, REALS),
            torch.randint(PAIR_ROWS, (batch, nodes, nodes, 2)),
            torch.randn(batch, TARGETS),
        )
    matrices = [p for p in model.blocks.parameters() if p.ndim == 2]
    shapes = sorted({p.shape for p in matrices})
    groups = [[p for p in matrices if p.shape == shape] for shape in shapes]
    weights = [[p.detach() for p in group] for group in groups]
    momenta = [torch.zeros_like(torch.stack(group)) for group in weights]
    rest = [p for p in model.parameters() if all(p is not m for m in matrices)]
    adamw = torch.optim.AdamW(rest, lr=RATE, weight_decay=0, fused=True, capturable=True)
    loss = torch.compile(model, dynamic=False) if compiled else model
    update = torch.compile(muon, dynamic=False) if compiled else muon

    def step() -> None:
        model.zero_grad()
        loss(*inputs).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        adamw.step()
        update(weights, [[p.grad for p in g if p.grad is not None] for g in groups], momenta)

    return step
