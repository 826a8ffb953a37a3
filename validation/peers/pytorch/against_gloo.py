"""Times Tutti's host backend and Gloo in the same processes, on the same float tensors, and checks their results.

  python3 validation/peers/pytorch/against_gloo.py build/lib/libtutti.so

Gloo is called through torch.distributed and Tutti through ctypes, so only Gloo's times include PyTorch's dispatch.
A time is the median batch, timed by its slowest rank. A call that takes very long is made only once, in either library.
Exits with 1 if a result is wrong.
"""

import argparse
import faulthandler
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import torch
import torch.distributed as dist
import torch.multiprocessing

from checked_call import COLLECTIVES, CheckedCall, make_memory
from comparison import Timing, print_header, print_row, summarise
from host_communicator import HostCommunicator

SIZES = [8 * 32**step for step in range(6)]
BATCH_SECONDS = 0.008
SECONDS_FOR_ONE_BATCH = 0.03  # A call that takes longer gets one batch instead of three.
SECONDS_FOR_NO_BATCH = 0.25  # Beyond this, the checked call is the measurement.
FORKS = torch.multiprocessing.get_context("fork")  # Importing PyTorch in each process would take most of the time.


class Job:
    """What the ranks share. They meet through neither of the libraries that they time."""

    def __init__(self, ranks: int, folder: str, arguments: argparse.Namespace) -> None:
        self.ranks, self.folder, self.arguments = ranks, folder, arguments
        self.barrier = FORKS.Barrier(ranks)
        self.values = FORKS.RawArray("d", ranks)

    def largest(self, rank: int, value: float) -> float:
        self.values[rank] = value
        self.barrier.wait()
        result = max(self.values)
        self.barrier.wait()
        return result

    def run(self, rank: int, call: Callable[[], object], repeats: int) -> float:
        """The slowest rank's seconds for each call. The ranks must have just met."""
        began = time.perf_counter()
        for _ in range(repeats):
            call()
        return self.largest(rank, time.perf_counter() - began) / repeats

    def measure(self, part: CheckedCall, call: Callable[[], object]) -> Timing:
        faulthandler.dump_traceback_later(self.arguments.timeout, exit=True)
        part.refill()
        self.barrier.wait()
        seconds = self.run(part.rank, call, 1)
        right = self.largest(part.rank, not part.is_right()) == 0
        if seconds < SECONDS_FOR_ONE_BATCH:
            # Ranks leave a barrier at different times, so short calls look longer until a batch has many.
            repeats = 1
            while seconds * repeats < BATCH_SECONDS / 2:
                repeats = int(BATCH_SECONDS / seconds)
                seconds = self.run(part.rank, call, repeats)
            seconds = statistics.median(self.run(part.rank, call, repeats) for _ in range(3))
        elif seconds < SECONDS_FOR_NO_BATCH:
            seconds = self.run(part.rank, call, 1)
        return Timing(part.collective, self.ranks, part.size, seconds, right)


def run_rank(rank: int, job: Job, report: Callable[[tuple[Timing, Timing]], None]) -> None:
    faulthandler.dump_traceback_later(job.arguments.timeout, exit=True)
    store = dist.FileStore(f"{job.folder}/store", job.ranks)
    dist.init_process_group("gloo", store=store, rank=rank, world_size=job.ranks)
    tutti = HostCommunicator(job.arguments.tutti, store, rank, job.ranks)
    memory = make_memory(max(job.arguments.sizes), job.ranks, torch.float32, torch.device("cpu"))
    for collective in (*COLLECTIVES, "sendrecv"):
        for size in job.arguments.sizes:
            part = CheckedCall(collective, rank, job.ranks, size, memory)
            pair = job.measure(part, tutti.bind(part)), job.measure(part, part.through_pytorch(dist.group.WORLD))
            if rank == 0:
                print_row(*pair)
                report(pair)
    tutti.destroy()
    dist.destroy_process_group()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tutti", type=Path, help="libtutti.so")
    parser.add_argument("--ranks", type=int, nargs="+", default=[2, 4, 8, 16])
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES, help="bytes of the larger buffer")
    parser.add_argument("--timeout", type=float, default=20, help="seconds after which a measurement counts as hung")
    arguments = parser.parse_args()
    if not arguments.tutti.is_file():
        parser.error(f"there is no library {arguments.tutti}")
    if min(arguments.ranks) < 2 or min(arguments.sizes) < 1 or arguments.timeout <= 0:
        parser.error("there must be at least 2 ranks, and sizes and the timeout must be positive")

    os.environ.update(TUTTI_BACKEND="host", NCCL_SOCKET_IFNAME="lo", GLOO_SOCKET_IFNAME="lo")
    torch.set_num_threads(1)  # As under torchrun.
    print_header("Gloo")
    pairs = []
    results = FORKS.SimpleQueue()
    for ranks in arguments.ranks:
        with tempfile.TemporaryDirectory() as folder:
            job = Job(ranks, folder, arguments)
            processes = torch.multiprocessing.start_processes(
                run_rank, (job, results.put), ranks, join=False, start_method="fork"
            )
            while not processes.join(timeout=1) or not results.empty():
                while not results.empty():
                    pairs.append(results.get())
    return 0 if summarise(pairs) else 1


if __name__ == "__main__":
    sys.exit(main())
