"""Plants faults in PyTorch jobs of three processes on GPU 0, and looks for Tutti's sentence in every rank's exception:

  LD_PRELOAD=$PWD/build/lib/libtutti.so python3 runtime/tests/clients/torch_faults.py

With `--evidence FOLDER` it judges nothing, and keeps each job's logs and PyTorch's flight records for `tutti doctor`.
That works with NCCL 2.30 or later too. `--backend gloo --device cpu` checks the script itself.
"""

import argparse
import os
import re
import signal
import sys
import tempfile
import threading
import time
from pathlib import Path

import torch
import torch.distributed as dist

RANKS = 3
VICTIM = 1
WHO = rf"rank {VICTIM} \([^)]*, GPU 0\)"
# What each rank but a dead one must read. None where the job must finish.
SENTENCES = {
    "none": None,
    "stop": None,
    "count": rf"disagree on the count of call \d+: .*{WHO} made all_reduce of 1000 float",
    "far_count": rf"disagree on the count of call \d+: .*{WHO} made all_reduce of 4000000 float",
    "type": rf"disagree on the type of call \d+: .*{WHO} made all_reduce of 1024 int32",
    "operator": rf"disagree on the operator of call \d+: .*{WHO} made all_reduce of 1024 float with max",
    "root": rf"disagree on the root of call \d+: .*{WHO} made broadcast of 512 float at root 2",
    "order": rf"disagree on the (order|collective) of call \d+: .*{WHO} made broadcast",
    "skip": rf"disagree on the (order|collective) of call \d+: .*{WHO} made broadcast",
    "kill": rf"{WHO} has died",
    "leave": rf"{WHO} has left",
}


def step(fault: str, device: str) -> None:
    count = {"count": 1000, "far_count": 4_000_000}.get(fault, 1024)
    sums = torch.ones(count, dtype=torch.int32 if fault == "type" else torch.float32).to(device)
    news = torch.ones(512).to(device)
    calls = [
        lambda: dist.all_reduce(sums, dist.ReduceOp.MAX if fault == "operator" else dist.ReduceOp.SUM),
        lambda: dist.broadcast(news, 2 if fault == "root" else 0),
    ]
    for call in {"order": calls[::-1], "skip": calls[1:]}.get(fault, calls):
        call()
    news.cpu()


def run_job(fault: str, rank: int, folder: Path, options: argparse.Namespace) -> None:
    store = dist.FileStore(str(folder / "store"), RANKS)
    dist.init_process_group(options.backend, store=store, rank=rank, world_size=RANKS)
    for _ in range(2):
        step("none", options.device)
    other = dist.new_group(list(range(RANKS))) if fault == "cycle" else None
    if other:
        dist.all_reduce(torch.ones(1).to(options.device), group=other)
    if options.evidence:
        threading.Timer(options.hang, give_up, (folder, rank)).start()
    if other:
        for group in [other, None] if rank == VICTIM else [None, other]:
            data = torch.ones(8).to(options.device)
            dist.all_reduce(data, group=group)
            data.cpu()
    if rank == VICTIM and fault in ("kill", "stop"):
        os.kill(os.getpid(), signal.SIGKILL if fault == "kill" else signal.SIGSTOP)
    if rank == VICTIM and fault == "absent":
        signal.pause()
    if rank != VICTIM or fault != "leave":
        step(fault if rank == VICTIM else "none", options.device)
        for _ in range(1 if options.evidence else 3 if SENTENCES[fault] is None else 100):
            time.sleep(0.05)
            step("none", options.device)
    if options.evidence:
        dump_flight_record(folder, rank)
    dist.destroy_process_group()


def dump_flight_record(folder: Path, rank: int) -> None:
    (folder / f"trace_{rank}").write_bytes(torch._C._distributed_c10d._dump_nccl_trace())
    (folder / f"trace_{rank}.json").write_bytes(torch._C._distributed_c10d._dump_nccl_trace_json())


def give_up(folder: Path, rank: int) -> None:
    try:
        dump_flight_record(folder, rank)
        time.sleep(1)
    finally:
        os._exit(1)


def start_rank(fault: str, rank: int, folder: Path, options: argparse.Namespace) -> int:
    if child := os.fork():
        return child
    signal.alarm(options.limit)
    os.environ.update(NCCL_MULTI_RANK_GPU_ENABLE="1", NCCL_SOCKET_IFNAME="lo", TUTTI_FLIGHT_DIR=str(folder))
    if options.evidence:
        os.environ.update(NCCL_DEBUG="INFO", NCCL_DEBUG_SUBSYS="INIT,COLL", TORCH_FR_BUFFER_SIZE="100")
    output = os.open(folder / f"rank{rank}.log", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    for descriptor in (1, 2):
        os.dup2(output, descriptor)
    try:
        run_job(fault, rank, folder, options)
        outcome = "finished"
    except Exception as error:
        outcome = f"{type(error).__name__}: {error}"
    (folder / f"outcome{rank}").write_text(outcome)
    os._exit(0)


def holds(fault: str, folder: Path) -> bool:
    right = True
    for rank in range(RANKS):
        if rank == VICTIM and fault in ("kill", "leave"):
            continue
        file = folder / f"outcome{rank}"
        outcome = file.read_text() if file.exists() else (folder / f"rank{rank}.log").read_text()[-2000:]
        sentence = SENTENCES[fault]
        if not re.search(rf"DistBackendError(?s:.*)Last error:\s.*{sentence}" if sentence else "^finished$", outcome):
            right = False
            print(f"FAILED {fault} on rank {rank}: {outcome}")
        elif rank == 0:
            print(f"{fault}: {outcome.splitlines()[-1]}")
    return right


def await_all(children: list[int]) -> None:
    while children:
        child, status = os.waitpid(-1, os.WUNTRACED)
        if os.WIFSTOPPED(status):
            time.sleep(3)
            os.kill(child, signal.SIGCONT)
        else:
            children.remove(child)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", default="nccl")
    parser.add_argument("--device", default="cuda:0")
    parser.add_argument("--evidence", type=Path)
    parser.add_argument("--hang", type=float, default=5, help="seconds until a job with --evidence is given up")
    parser.add_argument("--limit", type=int, default=60, help="seconds until any rank is killed")
    parser.add_argument("--at-once", type=int, default=4, help="jobs that share the GPU")
    parser.add_argument("faults", nargs="*", help="also `absent` and `cycle` with --evidence")
    options = parser.parse_args()
    faults = options.faults or list(SENTENCES)
    with tempfile.TemporaryDirectory() as scratch:
        folders = {fault: (options.evidence or Path(scratch)) / fault for fault in faults}
        for folder in folders.values():
            folder.mkdir(parents=True)
        right = True
        for first in range(0, len(faults), options.at_once):
            batch = faults[first : first + options.at_once]
            await_all([start_rank(fault, rank, folders[fault], options) for fault in batch for rank in range(RANKS)])
            if not options.evidence:
                right = all([holds(fault, folders[fault]) for fault in batch]) and right
                sys.stdout.flush()
        return 0 if right else 1


if __name__ == "__main__":
    sys.exit(main())
