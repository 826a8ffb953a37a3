"""Times PyTorch's collectives in bf16 on Tutti and on NCCL, with all ranks on one GPU, and checks their results.

  python3 validation/peers/pytorch/against_nccl.py build/lib/libtutti.so /path/to/libnccl.so.2

The same worker runs twice, with each library preloaded. Sharing a GPU needs NCCL 2.30 or later. Without --graph, small
calls are bound by PyTorch and the interpreter lock that the ranks share. Exits with 1 on a wrong result or a failure.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

from comparison import Timing, print_header, print_row, summarise

SIZES = [3_000, 48_000, 720_000, 5_000_000, 36_000_000, 200_000_000]
MULTIPROCESSORS = 128  # For the ranks to share; an H100 has 132.
SETTINGS = {
    "NCCL_MULTI_RANK_GPU_ENABLE": "1",
    "CUDA_DEVICE_MAX_CONNECTIONS": "32",
    "NCCL_SOCKET_IFNAME": "lo",
    "NCCL_IB_DISABLE": "1",
    "NCCL_RAS_ENABLE": "0",
}


def run_worker(library: Path, arguments: argparse.Namespace) -> tuple[list[Timing], bool]:
    """The timings that it made, and whether it finished."""
    command = [sys.executable, str(Path(__file__).with_name("gpu_worker.py"))]
    command += ["--ranks", *map(str, arguments.ranks), "--sizes", *map(str, arguments.sizes)]
    command += ["--graph"] if arguments.graph else []
    cap = {"NCCL_MAX_CTAS": str(min(32, MULTIPROCESSORS // max(arguments.ranks)))}
    environment = SETTINGS | cap | dict(os.environ) | {"LD_PRELOAD": str(library.resolve())}
    try:
        output = subprocess.run(
            command, env=environment, stdout=subprocess.PIPE, timeout=arguments.timeout, check=True
        ).stdout
        finished = True
    except (subprocess.TimeoutExpired, subprocess.CalledProcessError) as error:
        print(f"With {library}: {error}", file=sys.stderr)
        output, finished = error.stdout or b"", False
    timings = []
    for line in output.decode().splitlines():
        if line.startswith("{"):
            timings.append(Timing(**json.loads(line)))
        else:
            print(line, file=sys.stderr)  # The library's log.
    return timings, finished


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tutti", type=Path, help="libtutti.so")
    parser.add_argument("nccl", type=Path, help="NCCL's libnccl.so.2")
    parser.add_argument("--ranks", type=int, nargs="+", default=[2, 4], choices=range(2, 9))
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES, help="bytes of the larger buffer")
    parser.add_argument("--graph", action="store_true", help="capture the calls in CUDA graphs, and time replays")
    parser.add_argument("--timeout", type=float, default=30, help="seconds for each library's worker")
    arguments = parser.parse_args()
    for library in (arguments.tutti, arguments.nccl):
        if not library.is_file():
            parser.error(f"there is no library {library}")
    if min(arguments.sizes) < 1:
        parser.error("sizes must be positive")

    ours, we_finished = run_worker(arguments.tutti, arguments)
    theirs, they_finished = run_worker(arguments.nccl, arguments) if ours else ([], False)
    pairs = list(zip(ours, theirs))
    if not pairs:
        return 1
    print_header("NCCL")
    for pair in pairs:
        print_row(*pair)
    return 0 if summarise(pairs) and we_finished and they_finished else 1


if __name__ == "__main__":
    sys.exit(main())
