"""Tying a network's weights, so that it treats a picture alike whichever side is up.

Channels then come in sets of four, each a quarter turn from the last, as in Cohen and Welling's group
convolutions (2016). One patch teaches the whole set, and the optimiser has a quarter of the work.
The network's shape stays the same, and so do its file and its speed.
"""

import torch
from torch import Tensor

from grainless.networks import MultiScale, Network

TURNS = 4


class Ties:
    """Makes `network` symmetric at once, so it should be untrained or symmetric already."""

    def __init__(self, network: Network) -> None:
        weights = list(network.parameters())
        self._first, self._last = weights[0], set(weights[-2:])
        self._unshuffles = isinstance(network, MultiScale)
        statistics = [buffer for buffer in network.buffers() if buffer.is_floating_point()]  # of batch norms
        self._leaders = {weight: self._find_leaders(weight) for weight in weights + statistics}
        self.spread()

    def leading(self, weight: Tensor, values: Tensor) -> Tensor:
        """Of `values`, shaped like `weight`, a view of the part that the rest copies."""
        if weight not in self._last:
            return values[::TURNS]
        return values[:, ::TURNS] if weight.ndim > 1 else values

    def gather(self) -> None:
        """Move the gradient of each copy to the weight that it copies."""
        for weight, leaders in self._leaders.items():
            if weight.grad is not None:
                gradient = flat(weight.grad)
                gradient.copy_(torch.zeros_like(gradient).index_add_(0, leaders, gradient).mul_(TURNS**-0.5))

    def spread(self) -> None:
        """Bring the copies up to date."""
        for weight in self._leaders:
            self.spread_in(weight, weight)

    def spread_in(self, weight: Tensor, values: Tensor) -> None:
        """Copy the leading part of `values`, which are laid out like `weight`, to the rest of them."""
        flat(values).copy_(flat(values).index_select(0, self._leaders[weight]))

    def _find_leaders(self, weight: Tensor) -> Tensor:
        """For each place in `weight`'s memory, the place that it copies."""
        count = weight.numel()
        ranks = torch.arange(count, 2 * count).as_strided(weight.shape, weight.stride())
        self.leading(weight, ranks).sub_(count)
        lowest = ranks.clone()
        for _ in range(TURNS - 1):
            ranks = ranks[self._turned(len(weight), weight in self._last)]
            if weight.ndim > 1:
                ranks = ranks[:, self._turned(weight.shape[1], weight is self._first)].rot90(1, (2, 3))
            lowest.clamp_(max=ranks)
        return flat(lowest).remainder(count).to(weight.device)

    def _turned(self, channels: int, of_picture: bool) -> Tensor:
        """The order that a quarter turn puts channels in."""
        order = torch.arange(channels)
        if not of_picture:
            return order.view(-1, TURNS).roll(1, 1).flatten()
        if self._unshuffles:
            for cells in (order[:12], order[16:]):  # the planes of 2×2 pixels, as in `Head`
                cells.copy_(cells.view(-1, 2, 2).rot90(1, (1, 2)).flatten().clone())
        return order


def flat(tensor: Tensor) -> Tensor:
    """A view in the order of memory."""
    return tensor.detach().as_strided((tensor.numel(),), (1,))
