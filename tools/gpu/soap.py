"""SOAP (Vyas et al. 2024) on all of a network's kernels at once.

The library's takes a thousand small operations a step, and counts steps on the host, where a CUDA graph
cannot follow. Here the kernels are padded to one shape and stacked, so a step is a few batched products.
"""

import math

import torch
from torch import Tensor

from grainless.training.step import BETAS, WEIGHT_DECAY

_RIDGE = 1e-6  # of a covariance's trace. It keeps the padding's axes apart, and the power iteration stable.


class StackedSoap:
    """`weights` starts with a stack of kernels×out×taps×in. The rest, such as biases, get plain Adam."""

    def __init__(self, weights: Tensor, stack: tuple[int, ...]) -> None:
        self.weights, self._stack = weights, stack
        self._momentum, self._variance = torch.zeros_like(weights), torch.zeros_like(weights)
        self._steps = weights.new_zeros(())
        self._bases = [weights.new_ones(stack[0], side).diag_embed() for side in stack[1:]]
        self._covariances = [torch.zeros_like(basis) for basis in self._bases]

    @property
    def state(self) -> list[Tensor]:
        return [self.weights, self._momentum, self._variance, self._steps, *self._bases, *self._covariances]

    def step(self, gradient: Tensor, learning_rate: Tensor) -> None:
        """Nothing here waits for the device."""
        gradient = self._rotated(gradient, self._bases, gathers=True)
        self._steps += 1
        self._momentum.lerp_(gradient, 1 - BETAS[0])
        self._variance.mul_(BETAS[1]).addcmul_(gradient, gradient, value=1 - BETAS[1])
        change = self._momentum / self._variance.sqrt().add_(1e-10)
        change = self._rotated(change, [basis.mT for basis in self._bases])
        first, second = (1 - (self._steps * math.log(beta)).exp() for beta in BETAS)
        correction = second.sqrt() / first
        self.weights.mul_(1 - learning_rate * WEIGHT_DECAY).addcmul_(change, -learning_rate * correction)

    def refresh(self) -> None:
        """Bring the bases one power iteration nearer to the covariances' eigenvectors."""
        turns = []
        for basis, covariance in zip(self._bases, self._covariances, strict=True):
            trace = covariance.diagonal(0, 1, 2).sum(1)[:, None, None] + 1e-30
            old = basis.double()
            powered = (covariance / trace).double() @ old + _RIDGE * old
            triangle = torch.linalg.cholesky_ex(powered.mT @ powered, upper=True).L
            new = torch.linalg.solve_triangular(triangle, powered, upper=True, left=False)
            turns.append((old.mT @ new).float())
            basis.copy_(new)
        self._momentum.copy_(self._rotated(self._momentum, turns))
        self._variance.copy_(self._rotated(self._variance, [turn.square() for turn in turns]))

    def _rotated(self, values: Tensor, bases: list[Tensor], gathers: bool = False) -> Tensor:
        """Each product moves its axis to the end, so three of them leave the axes in order."""
        size = math.prod(self._stack)
        kernels = values[:size]
        for basis, covariance in zip(bases, self._covariances, strict=True):
            kernels = kernels.view(*basis.shape[:2], -1)
            if gathers:  # turning the other axes does not change this one's covariance
                covariance.baddbmm_(kernels, kernels.mT, beta=BETAS[1], alpha=1 - BETAS[1])
            kernels = kernels.mT @ basis
        return torch.cat([kernels.flatten(), values[size:]])
