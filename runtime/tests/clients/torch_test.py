"""Runs unmodified PyTorch on Tutti, and prints a line for each case. With all ranks on GPU 0:

  NCCL_MULTI_RANK_GPU_ENABLE=1 LD_PRELOAD=$PWD/build/lib/libtutti.so \\
    torchrun --master-addr 127.0.0.1 --nproc-per-node 2 runtime/tests/clients/torch_test.py

`--backend gloo --device cpu` checks the test itself, without Tutti or a GPU.
"""

import argparse
import ctypes
import faulthandler
import os
import sys
import time
import traceback
from collections.abc import Callable

import torch
import torch.distributed as dist

import torch_training as training
import torch_transfers as transfers
from torch_job import COUNT, Job

Case = Callable[[Job], None]


def start(job: Job, device_id: torch.device | None) -> None:
    store = dist.PrefixStore(f"world {job.exchanges}", job.store)
    dist.init_process_group(job.backend, store=store, rank=job.rank, world_size=job.size, device_id=device_id)
    check_group(job, dist.group.WORLD, job.ranks)


def lazy_init(job: Job) -> None:
    """Communicators are made at first use, each from a unique id, and a pair that sends gets its own."""
    start(job, None)


def eager_init(job: Job) -> None:
    """The communicator is made at once. It carries the sends too, and groups are split from it."""
    start(job, job.device if job.nccl else None)


def check_group(job: Job, group: dist.ProcessGroup, members: list[int]) -> None:
    whole = job.output(COUNT * len(members))
    dist.all_gather_into_tensor(whole, job.input(), group)
    job.expect(f"all_gather among {members}", whole, job.inputs(ranks=members))
    data = job.input()
    dist.all_reduce(data, group=group)
    job.expect(f"all_reduce among {members}", data, job.inputs(ranks=members).sum(0))
    if job.nccl and len(members) > 1:
        job.require(f"Tutti moved no data among {members}", bytes_sent_by_tutti(job, group) > 0)


def bytes_sent_by_tutti(job: Job, group: dist.ProcessGroup) -> int:
    """Asks Tutti about the very communicator that PyTorch holds."""
    communicator = ctypes.c_void_p(group._get_backend(job.device)._comm_ptr())
    total = 0
    for peer in range(group.size()):
        sent = ctypes.c_ulonglong()
        job.require(
            "tuttiCommBytesSent", ctypes.CDLL(None).tuttiCommBytesSent(communicator, peer, ctypes.byref(sent)) == 0
        )
        total += sent.value
    return total


def new_group(job: Job) -> None:
    for members in (job.ranks[::2], job.ranks[1::2], job.ranks[-3:]):
        group = dist.new_group(members)
        if job.rank in members:
            check_group(job, group, members)


def split_group(job: Job) -> None:
    for parts in ([job.ranks], [job.ranks[::2], job.ranks[1::2]], [job.ranks[1:]]):
        group = dist.split_group(split_ranks=parts)
        for members in parts:
            if job.rank in members:
                check_group(job, group, members)


def non_blocking_group(job: Job) -> None:
    options = dist.ProcessGroupNCCL.Options()
    options.config.blocking = 0
    check_group(job, dist.new_group(job.ranks, pg_options=options), job.ranks)


def abort_stuck_call(job: Job) -> None:
    """Rank 0 calls alone. An abort must end its kernel, and leave the other groups working."""
    group = dist.new_group(job.ranks)
    check_group(job, group, job.ranks)
    data = job.input()
    if job.rank == 0:
        job.require("a call finished alone", not dist.all_reduce(data, group=group, async_op=True).is_completed())
    job.exchange()
    dist.distributed_c10d._abort_process_group(group)
    torch.get_device_module(job.device).synchronize()
    check_group(job, dist.group.WORLD, job.ranks)


def destroy(job: Job) -> None:
    dist.destroy_process_group()
    job.require("still initialised", not dist.is_initialized())


def abort(job: Job) -> None:
    dist.distributed_c10d._abort_process_group()
    job.require("still initialised", not dist.is_initialized())


CASES: list[Case] = [
    lazy_init,
    transfers.all_reduce,
    transfers.premul_sum,
    transfers.all_gather,
    transfers.reduce_scatter,
    transfers.rooted,
    transfers.all_to_all,
    transfers.uneven_all_to_all,
    transfers.send_recv,
    transfers.batch_isend_irecv,
    transfers.coalesced,
    transfers.objects,
    transfers.barrier,
    transfers.side_streams,
    new_group,
    non_blocking_group,
    training.ddp,
    destroy,
    eager_init,
    transfers.isend_irecv,
    split_group,
    training.fsdp1,
    training.fsdp2,
    transfers.cuda_graph,
    abort_stuck_call,
    abort,
]
ALWAYS = (lazy_init, destroy, eager_init, abort)
NCCL_ONLY = (transfers.premul_sum, transfers.cuda_graph, split_group, non_blocking_group, abort_stuck_call)


def passes(job: Job, case: Case, timeout: float) -> bool:
    faulthandler.dump_traceback_later(timeout, exit=True)
    job.problems, job.checks = [], 0
    began = time.monotonic()
    try:
        case(job)
    except Exception as error:  # noqa: BLE001 - The other ranks and cases must still be heard.
        traceback.print_exc()
        job.problems.append(repr(error)[:300])
    reports = job.exchange("; ".join(job.problems[:4]))
    failures = [f"rank {rank}: {report}" for rank, report in enumerate(reports) if report]
    if job.rank == 0:
        verdict = "FAILED" if failures else "ok"
        seconds = time.monotonic() - began
        print(f"{verdict:7}{case.__name__:20}{job.checks:3} checks {seconds:5.1f} s", *failures[:2], flush=True)
    return not failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--backend", choices=["nccl", "gloo"], default="nccl")
    parser.add_argument("--device", default="cuda:0", help="`cuda` gives each rank the GPU of its local rank")
    parser.add_argument("--timeout", type=float, default=30, help="seconds after which a case counts as hung")
    parser.add_argument("--only", nargs="+", choices=[case.__name__ for case in CASES], metavar="CASE")
    arguments = parser.parse_args()
    if os.environ.get("WORLD_SIZE") not in ("2", "4"):
        parser.error("start 2 or 4 processes with torchrun")
    if arguments.backend == "nccl" and not hasattr(ctypes.CDLL(None), "tuttiCommBytesSent"):
        parser.error("put libtutti.so in LD_PRELOAD")

    os.environ["TORCH_NCCL_ASYNC_ERROR_HANDLING"] = "0"  # PyTorch asks for this of programs that abort by themselves.
    device = torch.device(f"cuda:{os.environ['LOCAL_RANK']}" if arguments.device == "cuda" else arguments.device)
    torch.get_device_module(device).set_device(device)
    job = Job(arguments.backend, device)
    cases = [case for case in CASES if not arguments.only or case.__name__ in arguments.only or case in ALWAYS]
    verdicts = [passes(job, case, arguments.timeout) for case in cases if job.nccl or case not in NCCL_ONLY]
    if job.rank == 0:
        print(f"{sum(verdicts)} of {len(verdicts)} cases passed with {job.size} ranks on {job.backend}", flush=True)
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
