"""One rank's tensors for a collective, its call through torch.distributed, and the check of its result."""

from collections.abc import Callable
from functools import partial

import torch
import torch.distributed as dist

COLLECTIVES = ("all_reduce", "all_gather", "reduce_scatter", "all_to_all", "broadcast")
ROOT = 0
PERIOD = 1021  # Data repeats, so that it is cheap to make and check. A prime shows a block that is out of place.
POISON = -1


def as_periods(tensor: torch.Tensor, period: torch.Tensor) -> list[tuple[torch.Tensor, torch.Tensor]]:
    """Views that cover the tensor, each with what it would hold if the tensor repeated `period`."""
    rows, rest = divmod(len(tensor), PERIOD)
    whole, tail = tensor.split([rows * PERIOD, rest])
    return [(whole.view(rows, PERIOD), period.expand(rows, PERIOD)), (tail, period[:rest])]


class CheckedCall:
    """As in PyTorch, an all-reduce and a broadcast work in place. `sendrecv` passes data to the next rank."""

    def __init__(self, collective: str, rank: int, ranks: int, size: int, memory: torch.Tensor) -> None:
        """`size` is the most bytes for the larger buffer. `memory` has a row for the input and one for the output."""
        self.collective, self.rank, self.ranks = collective, rank, ranks
        self.input_blocks = ranks if collective in ("reduce_scatter", "all_to_all") else 1
        output_blocks = ranks if collective in ("all_gather", "all_to_all") else 1
        blocks = max(self.input_blocks, output_blocks)
        self.count = max(1, size // memory.element_size() // blocks)
        self.size = self.count * blocks * memory.element_size()
        self.input = memory[0, : self.count * self.input_blocks]
        self.in_place = collective in ("all_reduce", "broadcast")
        self.output = self.input if self.in_place else memory[1, : self.count * output_blocks]
        self.next, self.previous = (rank + 1) % ranks, (rank - 1) % ranks
        # Sums of these over 16 ranks are exact even in bf16.
        generator = torch.Generator().manual_seed(self.count)
        self.periods = torch.randint(16, (ranks, PERIOD), generator=generator).to(memory)

    def refill(self) -> None:
        if not self.in_place:
            self.output.fill_(POISON)
        for part, values in as_periods(self.input, self.periods[self.rank]):
            part.copy_(values)

    def is_right(self) -> bool:
        """After one call on refilled tensors."""
        periods = self.periods.roll(-self.rank * self.count, 1) if self.input_blocks > 1 else self.periods
        if self.collective in ("all_reduce", "reduce_scatter"):
            periods = periods.sum(0, keepdim=True)
        elif self.collective in ("broadcast", "sendrecv"):
            periods = periods[ROOT if self.collective == "broadcast" else self.previous].unsqueeze(0)
        blocks = zip(self.output.split(self.count), periods, strict=True)
        return all(torch.equal(*pair) for block, period in blocks for pair in as_periods(block, period))

    def through_pytorch(self, group: dist.ProcessGroup) -> Callable[[], object]:
        def shift() -> None:
            receive = dist.irecv(self.output, group_src=self.previous, group=group)
            send = dist.isend(self.input, group_dst=self.next, group=group)
            receive.wait()
            send.wait()

        calls: dict[str, Callable[[], object]] = {
            "all_reduce": partial(dist.all_reduce, self.input, group=group),
            "all_gather": partial(dist.all_gather_into_tensor, self.output, self.input, group=group),
            "reduce_scatter": partial(dist.reduce_scatter_tensor, self.output, self.input, group=group),
            "all_to_all": partial(dist.all_to_all_single, self.output, self.input, group=group),
            "broadcast": partial(dist.broadcast, self.input, group_src=ROOT, group=group),
            "sendrecv": shift,
        }
        return calls[self.collective]


def make_memory(size: int, ranks: int, dtype: torch.dtype, device: torch.device) -> torch.Tensor:
    """For calls of up to `size` bytes. Both rows are aligned as separate tensors would be, and their pages exist."""
    elements = max(ranks, size // dtype.itemsize)
    return torch.zeros(2, -(-elements // 512) * 512, dtype=dtype, device=device)
