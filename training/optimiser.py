"""The optimiser: Muon for the convolutions, which learn much sooner with it, and AdamW."""

import torch
from torch import Tensor, nn

MOMENTUM, WEIGHT_DECAY = 0.9, 0.05


class Optimiser:
    """torch.optim.Muon works in bfloat16, which many processors can only imitate, slowly."""

    def __init__(self, module: nn.Module) -> None:
        self.momenta = {w: torch.zeros_like(w) for w in module.parameters() if w.ndim == 4}
        rest = [weight for weight in module.parameters() if weight.ndim < 4]
        self.adam = torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0.01, fused=True)

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for kernel, momentum in self.momenta.items():
            assert kernel.grad is not None
            momentum.lerp_(kernel.grad, 1 - MOMENTUM)
            update = orthogonal(kernel.grad.lerp(momentum, MOMENTUM).flatten(1))
            kernel.mul_(1 - rate * WEIGHT_DECAY)
            kernel.sub_(update.view(kernel.shape), alpha=rate * 0.2 * max(update.shape) ** 0.5)
        self.adam.param_groups[0]["lr"] = rate
        self.adam.step()


def orthogonal(matrix: Tensor) -> Tensor:
    """A matrix with its singular values brought near 1, by Muon's Newton-Schulz steps."""
    if len(matrix) > matrix.shape[1]:  # a wide one is quicker
        return orthogonal(matrix.T).T.contiguous()
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        factor = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrix = torch.addmm(matrix, factor, matrix, beta=3.4445)
    return matrix
