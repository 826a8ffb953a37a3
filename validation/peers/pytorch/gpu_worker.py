"""Times PyTorch's collectives on the library in LD_PRELOAD, and prints a line of JSON for each. See against_nccl.py.

Ranks are threads, each with its own process group and stream, since processes would take turns on one GPU. Allocating
and a kernel's first launch can wait for the whole GPU, so the main thread does both, while no collective runs.
"""

import argparse
import faulthandler
import json
import os
import statistics
import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
import torch.distributed as dist

from checked_call import COLLECTIVES, CheckedCall, make_memory
from comparison import Timing

GPU = torch.device("cuda", 0)
BATCHES = 5
HUNG_AFTER_SECONDS = 15


def make_group(store: dist.Store, rank: int, ranks: int) -> dist.ProcessGroup:
    """What init_process_group() does, but that allows only one rank in a process."""
    options = dist.ProcessGroupNCCL.Options()
    options.global_ranks_in_group = list(range(ranks))
    backend = dist.ProcessGroupNCCL(store, rank, ranks, options)
    group = dist.ProcessGroup(store, rank, ranks)
    group._set_default_backend(dist.ProcessGroup.BackendType.NCCL)
    group._register_backend(GPU, dist.ProcessGroup.BackendType.NCCL, backend)
    backend.eager_connect_single_device(GPU)
    return group


class Team:
    def __init__(self, ranks: int, largest: int) -> None:
        faulthandler.dump_traceback_later(HUNG_AFTER_SECONDS, exit=True)
        self.ranks = ranks
        self.memories = [make_memory(largest, ranks, torch.bfloat16, GPU) for _ in range(ranks)]
        self.streams = [torch.cuda.Stream(GPU) for _ in range(ranks)]
        self.threads = ThreadPoolExecutor(ranks)
        self.start = threading.Barrier(ranks)
        store = dist.HashStore()
        self.groups = list(self.threads.map(lambda rank: make_group(store, rank, ranks), range(ranks)))

    def run(self, calls: Sequence[Callable[[], object]], repeats: int) -> float:
        """The slowest rank's seconds for each call."""

        def run_rank(rank: int) -> float:
            with torch.cuda.stream(self.streams[rank]):
                self.start.wait()
                began = time.perf_counter()
                for _ in range(repeats):
                    calls[rank]()
                self.streams[rank].synchronize()
                return time.perf_counter() - began

        torch.cuda.synchronize()
        return max(self.threads.map(run_rank, range(self.ranks))) / repeats

    def capture(self, rank: int, call: Callable[[], object], repeats: int) -> Callable[[], object]:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.stream(self.streams[rank]):
            graph.capture_begin(capture_error_mode="thread_local")
            for _ in range(repeats):
                call()
            graph.capture_end()
        return graph.replay

    def measure(self, collective: str, size: int, in_graphs: bool) -> Timing:
        faulthandler.dump_traceback_later(HUNG_AFTER_SECONDS, exit=True)
        parts = [CheckedCall(collective, rank, self.ranks, size, memory) for rank, memory in enumerate(self.memories)]
        calls = [part.through_pytorch(group) for part, group in zip(parts, self.groups)]
        self.run(calls, 3)
        repeats = min(50, max(4, 500_000_000 // size))
        if in_graphs:
            repeats *= 4
            replays = [self.capture(rank, call, repeats) for rank, call in enumerate(calls)]
            self.run(replays, 1)
            seconds = statistics.median(self.run(replays, 1) for _ in range(BATCHES)) / repeats
            calls = [self.capture(rank, call, 1) for rank, call in enumerate(calls)]
        else:
            seconds = statistics.median(self.run(calls, repeats) for _ in range(BATCHES))
        for part in parts:
            part.refill()
        self.run(calls, 1)
        return Timing(collective, self.ranks, parts[0].size, seconds, all(part.is_right() for part in parts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ranks", type=int, nargs="+", required=True)
    parser.add_argument("--sizes", type=int, nargs="+", required=True)
    parser.add_argument("--graph", action="store_true")
    arguments = parser.parse_args()
    # The loader only warns of a library that it cannot preload, and PyTorch's own NCCL would be timed instead.
    library = os.environ.get("LD_PRELOAD")
    if not library or library not in Path("/proc/self/maps").read_text():
        parser.error(f"the library in LD_PRELOAD ({library}) is not loaded")
    if not torch.cuda.is_available():
        parser.error("PyTorch finds no GPU")

    teams = []  # Kept, since ending a communicator can wait for ranks that this thread would end later.
    for ranks in arguments.ranks:
        teams.append(Team(ranks, max(arguments.sizes)))
        for collective in COLLECTIVES:
            for size in arguments.sizes:
                print(json.dumps(teams[-1].measure(collective, size, arguments.graph)._asdict()), flush=True)
    sys.stderr.flush()
    os._exit(0)


if __name__ == "__main__":
    main()
