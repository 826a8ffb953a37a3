#!/usr/bin/env python3
"""Times every command and every family of the API, on small and large inputs that a seed picks.

`--only targets` times the fixed cases that the docs give figures for instead, as the median of three runs.
With --against, each command also runs in another build, and the last column is that one's time over this one's.
The API's families are timed against --peer, by default the other build's library or this one's own.
"""

import argparse
import functools
import json
import os
import random
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PRESETS = ["hgx-a100", "hgx-h100", "hgx-b200", "aws-p5", "mi300x", "gb200-nvl72", "gh200-slingshot"]
COLLECTIVES = ["all_reduce", "all_gather", "reduce_scatter", "all_to_all", "broadcast"]


@dataclass(order=True)
class Cost:
    seconds: float
    cpu_seconds: float
    mebibytes: float


def run(build: Path, command: str, folder: Path) -> Cost | None:
    """None where the build refuses the command. What follows ` > ` names the file for its output."""
    arguments, _, output = command.partition(" > ")
    with open(folder / output if output else os.devnull, "w") as sink, tempfile.TemporaryFile("w+") as errors:
        start = time.monotonic()
        words = [str(build / "bin/tutti"), *shlex.split(arguments)]
        child = subprocess.Popen(words, cwd=folder, stdout=sink, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.monotonic() - start
        if os.waitstatus_to_exitcode(status) in (0, 1):
            return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
        errors.seek(0)
        print(errors.read()[-300:], file=sys.stderr)
        return None


def write_matrix(path: Path, gpus: int) -> None:
    names = [f"GPU{gpu}" for gpu in range(gpus)]
    rows = [[row, *(" X " if row == column else "NV18" for column in names)] for row in names]
    path.write_text("".join("\t".join(cells) + "\n" for cells in [["", *names], *rows]))


def write_logs(folder: Path, nodes: int, calls: int) -> None:
    """A file for each node. Ranks call in the job's communicator and their node's in turn, and one is a call short."""
    folder.mkdir()
    for node in range(nodes):
        starts = [f"node{node}:{64900 + gpu}:{64900 + gpu} [{gpu}] NCCL INFO" for gpu in range(8)]
        with (folder / f"node{node}.log").open("w") as log:
            for call in range(-2, calls):
                whole = call % 2
                ranks = 8 * nodes if whole else 8
                for gpu, start in enumerate(starts):
                    comm = f"comm 0x55b6aa6{whole}4{gpu}90"
                    if call < 0:
                        log.write(
                            f"{start} ncclCommInitRankConfig {comm} rank {whole * node * 8 + gpu} nranks {ranks} "
                            f"cudaDev {gpu} busId {gpu}7000 commId {1 if whole else 2 + node:#x} - Init COMPLETE\n"
                        )
                    elif (node, gpu, call) != (1, 1, calls - 1):
                        log.write(
                            f"{start} AllReduce: opCount 0 sendbuff 0x7f2000000000 recvbuff 0x7f9200000000 count "
                            f"{1024 + call} datatype 9 op 0 root 0 {comm} [nranks={ranks}] stream 0x55b6a98daaf0\n"
                        )


def target_commands(folder: Path) -> Iterator[str]:
    slow_nic = "--set 'faults.nic=3/0 at 50%'"
    for job in ("1024 --algo ring", "512 --collective all_to_all"):
        yield f"sim hgx-h100 --sizes 1G --gpus {job}"
    for job in ("100000", f"1024 {slow_nic}"):
        yield f"sim hgx-h100 --sizes 1G --gpus {job}"
        yield f"sim hgx-h100 --sizes 1G --gpus {job} --collective all_to_all"
    yield "sim gb200-nvl72"
    yield "sim hgx-h100 --sizes 1G --nodes 1021"
    yield "sim gb200-nvl72 --sizes 1G --nodes 253"
    yield "plan kimi-k2.5 hgx-b200 gb200-nvl72 vera-rubin-nvl72"
    yield "plan kimi-k2.5 hgx-b200 gb200-nvl72 vera-rubin-nvl72 --train"
    yield "tune gb200-nvl72 --gpus 72"
    yield "tune hgx-h100 --gpus 1024"
    write_logs(folder / "logs", 128, 5400)
    yield "doctor logs"


def picked_commands(pick: random.Random, large: bool, folder: Path) -> Iterator[str]:
    """In an order in which each finds the files that it reads."""
    system, other = pick.sample(PRESETS, 2)
    nodes = pick.randrange(300, 700) if large else pick.randrange(2, 8)
    few = pick.randrange(9, 24) if large else 2
    sweep = f"-b {pick.randrange(9, 64)} -e {pick.randrange(3, 9)}G" if large else f"--sizes {pick.randrange(2, 900)}K"
    call = f"--collective {pick.choice(COLLECTIVES)} {sweep}"
    ranks = pick.randrange(130, 256) if large else pick.randrange(9, 24)
    tokens = "" if large else f"--tokens {pick.randrange(2, 200)}"
    model = pick.choice(["deepseek-r1", "qwen3-235b-a22b"] if large else ["llama-3.1-8b", "mixtral-8x7b"])
    systems = f"{system} {other}" if large else system
    write_matrix(folder / "node.txt", 64 if large else 4)
    write_logs(folder / "logs", few, 4000 if large else 50)

    yield f"sim {system} --nodes {nodes} {call}"
    yield f"sim {system} --nodes {nodes} {call} --library tutti"
    yield f"sim {system} --nodes {few} {call} --explain"
    yield f"sim {system} --gpus {ranks} --collective dispatch {tokens}"
    yield f"compare {system} {other} --gpus {4 * nodes} {call} --report page.html"
    yield f"plan {model} {systems} --input {pick.randrange(500, 30000)} --report page.html"
    yield f"plan {model} {systems} --train --gpus {8 * nodes}"
    yield f"tune {system} --nodes {few} {'' if large else '--collective all_reduce'} -o table.yaml"
    yield f"check table.yaml --topology {system}"
    yield f"sim {system} --nodes {few} -b 8 -e 8G --set nic.efficiency=70% --format csv > times.csv"
    yield "validate times.csv --report page.html"
    yield f"calibrate {system} times.csv -o fitted.yaml"
    yield f"diff {system} times.csv"
    yield "diff times.csv times.csv"
    yield f"topo show {system} --nodes {nodes * (20 if large else 1)}"
    yield "topo import node.txt --gpu h100"
    yield "topo detect --backend host"
    yield "doctor logs"
    yield "doctor --ranks 2" if large else "doctor"
    yield f"bench --ranks 2 {'' if large else sweep}"
    yield f"bench --ranks 2 --collective combine --tokens {pick.randrange(300, 900) if large else 3}"


def median_cost(build: Path, command: str, folder: Path, runs: int) -> Cost | None:
    costs = [cost for _ in range(runs) if (cost := run(build, command, folder))]
    return sorted(costs)[runs // 2] if len(costs) == runs else None


def time_commands(commands: Callable[[Path], Iterator[str]], build: Path, against: Path | None, runs: int = 1) -> bool:
    print(f"\n{'seconds':>8} {'CPU':>7} {'MiB':>6} {'ratio':>6}")
    all_ran = True
    with tempfile.TemporaryDirectory() as scratch:
        for command in commands(Path(scratch)):
            theirs = median_cost(against, command, Path(scratch), runs) if against else None
            ours = median_cost(build, command, Path(scratch), runs)
            all_ran = all_ran and ours is not None
            ratio = f"{theirs.seconds / ours.seconds:.2f}" if ours and theirs else "-"
            cost = f"{ours.seconds:8.2f} {ours.cpu_seconds:7.2f} {ours.mebibytes:6.0f}" if ours else "refused"
            print(f"{cost:>23} {ratio:>6}  tutti {command}", flush=True)
    return all_ran


def time_api(build: Path, peer: str, seed: int) -> None:
    pick = random.Random(seed)
    sizes = f"{pick.randrange(1000, 60000)},{pick.randrange(20, 90) * 1000003}"
    everything = ",".join([*COLLECTIVES, "reduce", "gather", "scatter", "sendrecv"])
    print(f"\n{'us':>12} {'peer':>12} {'ratio':>6}")
    for suite in (
        f"setup,calls --collective all_reduce --sizes {sizes}",
        f"grid --collective {everything} --dtype float --sizes {sizes}",
        f"group --sizes {pick.randrange(100, 4000) * 4}",
    ):
        command = f"bench --against {shlex.quote(peer)} --ranks 4 --format json --suite {suite}"
        text = subprocess.check_output([str(build / "bin/tutti"), *shlex.split(command)], text=True)
        for cell in json.loads(text)["results"]:
            name = " ".join(str(cell[key]) for key in ("suite", "case", "collective", "mode", "bytes"))
            print(f"{cell['time_us']:12.3f} {cell['peer_us']:12.3f} {cell['ratio']:6.2f}  {name}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--against", type=Path, help="another build folder, or the prefix of an installed Tutti")
    parser.add_argument("--peer", help="a library with NCCL's API, such as libnccl.so.2")
    parser.add_argument("--seed", type=int, default=random.randrange(1000))
    parser.add_argument("--only", choices=["small", "large", "api", "targets"])
    options = parser.parse_args()
    build = options.build.resolve()
    against = options.against.resolve() if options.against else None
    if options.only == "targets":
        return 0 if time_commands(target_commands, build, against, runs=3) else 1
    print(f"Seed {options.seed}")
    all_ran = True
    for large, part in enumerate(("small", "large")):
        if options.only in (None, part):
            commands = functools.partial(picked_commands, random.Random(2 * options.seed + large), bool(large))
            all_ran &= time_commands(commands, build, against)
    if options.only in (None, "api"):
        time_api(build, options.peer or str((against or build) / "lib/libtutti.so"), options.seed)
    return 0 if all_ran else 1


if __name__ == "__main__":
    sys.exit(main())
