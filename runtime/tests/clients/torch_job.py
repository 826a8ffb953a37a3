"""One rank's view of the PyTorch test: its data, its checks and its way to report them."""

from collections.abc import Sequence

import torch
import torch.distributed as dist

COUNT = 1001  # Odd, so that blocks after the first are unaligned.


def pattern(rank: int, count: int = COUNT, salt: int = 0) -> torch.Tensor:
    """A rank's input, on the CPU. Four ranks' values of 0 to 2 reduce exactly even in fp8."""
    generator = torch.Generator().manual_seed(1000 * salt + rank)
    return torch.randint(0, 3, (count,), generator=generator).double()


class Job:
    def __init__(self, backend: str, device: torch.device) -> None:
        self.backend = backend
        self.device = device
        self.store, self.rank, self.size = next(dist.rendezvous("env://"))
        self.ranks = list(range(self.size))
        self.problems: list[str] = []
        self.checks = 0
        self.exchanges = 0

    @property
    def nccl(self) -> bool:
        return self.backend == "nccl"

    def input(self, count: int = COUNT, salt: int = 0, dtype: torch.dtype = torch.float32) -> torch.Tensor:
        return pattern(self.rank, count, salt).to(dtype).to(self.device)

    def output(self, count: int = COUNT, dtype: torch.dtype = torch.float32) -> torch.Tensor:
        """Filled with a value that no result has."""
        return torch.full((count,), 112.0).to(dtype).to(self.device)

    def inputs(self, count: int = COUNT, salt: int = 0, ranks: Sequence[int] = ()) -> torch.Tensor:
        """A row for each rank."""
        return torch.stack([pattern(rank, count, salt) for rank in ranks or self.ranks])

    def require(self, what: str, holds: bool) -> None:
        """Notes a failure without raising, so that this rank stays in step with the others."""
        self.checks += 1
        if not holds:
            self.problems.append(what)

    def expect(self, what: str, got: torch.Tensor, expected: torch.Tensor, tolerance: float = 0) -> None:
        close = torch.isclose(got.detach().cpu().double().flatten(), expected.flatten(), rtol=0, atol=tolerance)
        self.require(f"{what}: {int((~close).sum())} of {close.numel()} wrong", bool(close.all()))

    def exchange(self, text: str = "") -> list[str]:
        """Every rank's text, by way of the launcher's store rather than the library under test."""
        self.exchanges += 1
        self.store.set(f"exchange/{self.exchanges}/{self.rank}", text)
        return [self.store.get(f"exchange/{self.exchanges}/{rank}").decode() for rank in self.ranks]
