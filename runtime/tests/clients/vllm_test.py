"""Calls the sixteen functions that vLLM binds with ctypes, from two processes, and prints a line for each case."""

import argparse
import ctypes
import faulthandler
import multiprocessing
import os
import sys
from collections.abc import Callable, Sequence
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_void_p
from multiprocessing.connection import Connection

RANKS = 2
COUNT = 1001
FLOAT = 7
SUM, MAX = 0, 2
INVALID_ARGUMENT = 4
SYMMETRIC_WINDOW = 1


class UniqueId(ctypes.Structure):
    _fields_ = (("bytes", ctypes.c_byte * 128),)


ONE_BUFFER = [c_void_p, c_size_t, c_int]
TWO_BUFFERS = [c_void_p, *ONE_BUFFER]
COMM_AND_STREAM = [c_void_p, c_void_p]
PARAMETERS = {
    "GetErrorString": [c_int],
    "GetVersion": [POINTER(c_int)],
    "GetUniqueId": [POINTER(UniqueId)],
    "CommInitRank": [POINTER(c_void_p), c_int, UniqueId, c_int],
    "CommDestroy": [c_void_p],
    "AllReduce": [*TWO_BUFFERS, c_int, *COMM_AND_STREAM],
    "Reduce": [*TWO_BUFFERS, c_int, c_int, *COMM_AND_STREAM],
    "AllGather": [*TWO_BUFFERS, *COMM_AND_STREAM],
    "ReduceScatter": [*TWO_BUFFERS, c_int, *COMM_AND_STREAM],
    "Broadcast": [*TWO_BUFFERS, c_int, *COMM_AND_STREAM],
    "Send": [*ONE_BUFFER, c_int, *COMM_AND_STREAM],
    "Recv": [*ONE_BUFFER, c_int, *COMM_AND_STREAM],
    "GroupStart": [],
    "GroupEnd": [],
    "CommWindowRegister": [c_void_p, c_void_p, c_size_t, POINTER(c_void_p), c_int],
    "CommWindowDeregister": [c_void_p, c_void_p],
}


class HostBuffer:
    def __init__(self, values: Sequence[float]) -> None:
        self.array = (ctypes.c_float * len(values))(*values)
        self._as_parameter_ = c_void_p(ctypes.addressof(self.array))

    def values(self) -> list[float]:
        return list(self.array)


class CudaBuffer:
    """A tensor on GPU 0. PyTorch's default stream is the null stream, which the calls use too."""

    def __init__(self, values: Sequence[float]) -> None:
        import torch  # The host's run does without it.

        self.tensor = torch.tensor(values, dtype=torch.float32, device="cuda:0")
        self._as_parameter_ = c_void_p(self.tensor.data_ptr())

    def values(self) -> list[float]:
        return self.tensor.tolist()


def pattern(rank: int, count: int = COUNT) -> list[float]:
    return [float((index * (rank + 2) + rank) % 4099) for index in range(count)]


def reduced(combine: Callable[[Sequence[float]], float], count: int = COUNT) -> list[float]:
    return [combine(column) for column in zip(*(pattern(rank, count) for rank in range(RANKS)), strict=True)]


class Rank:
    def __init__(self, library: str, cuda: bool, rank: int, pipe: Connection) -> None:
        self.rank, self.peer, self.pipe = rank, 1 - rank, pipe
        self.buffer = CudaBuffer if cuda else HostBuffer
        self.input = self.buffer(pattern(rank))  # On a GPU this also makes the context, as vLLM has by now.
        self.comm = c_void_p()
        loaded = ctypes.CDLL(library)
        self.functions = {name: getattr(loaded, "nccl" + name) for name in PARAMETERS}
        for name, function in self.functions.items():
            function.argtypes = PARAMETERS[name]
        self.functions["GetErrorString"].restype = c_char_p

    def call(self, name: str, *arguments: object) -> None:
        result = self.functions[name](*arguments)
        assert result == 0, f"nccl{name}: {self.functions['GetErrorString'](result).decode()}"

    def transfer(self, name: str, *arguments: object) -> None:
        self.call(name, *arguments, self.comm, None)

    def output(self, count: int = COUNT) -> HostBuffer | CudaBuffer:
        return self.buffer([-1.0] * count)

    def version(self) -> None:
        version = c_int()
        self.call("GetVersion", byref(version))
        assert 22703 <= version.value <= 99999, "vLLM cuts up five digits, and wants 2.27.3 for windows"

    def init(self) -> None:
        unique_id = UniqueId()
        if self.rank == 0:
            self.call("GetUniqueId", byref(unique_id))
            self.pipe.send(bytes(unique_id))
        else:
            unique_id = UniqueId.from_buffer_copy(self.pipe.recv())
        self.call("CommInitRank", byref(self.comm), RANKS, unique_id, self.rank)
        assert self.comm.value

    def all_reduce(self) -> None:
        output = self.output()
        self.transfer("AllReduce", self.input, output, COUNT, FLOAT, SUM)
        assert output.values() == reduced(sum)

    def reduce(self) -> None:
        output = self.output()
        self.transfer("Reduce", self.input, output, COUNT, FLOAT, MAX, 1)
        assert output.values() == (reduced(max) if self.rank == 1 else [-1.0] * COUNT)

    def all_gather(self) -> None:
        output = self.output(RANKS * COUNT)
        self.transfer("AllGather", self.input, output, COUNT, FLOAT)
        assert output.values() == pattern(0) + pattern(1)

    def reduce_scatter(self) -> None:
        whole, output = self.buffer(pattern(self.rank, RANKS * COUNT)), self.output()
        self.transfer("ReduceScatter", whole, output, COUNT, FLOAT, SUM)
        assert output.values() == reduced(sum, RANKS * COUNT)[self.rank * COUNT :][:COUNT]

    def broadcast(self) -> None:
        output = self.output()
        self.transfer("Broadcast", self.input if self.rank == 1 else None, output, COUNT, FLOAT, 1)
        assert output.values() == pattern(1)

    def send_recv(self) -> None:
        output = self.output()
        for sender in range(RANKS):
            name, buffer = ("Send", self.input) if self.rank == sender else ("Recv", output)
            self.transfer(name, buffer, COUNT, FLOAT, self.peer)
        assert output.values() == pattern(self.peer)

    def group(self) -> None:
        output = self.output()
        self.call("GroupStart")
        self.transfer("Recv", output, COUNT, FLOAT, self.peer)  # Outside a group, both would wait here for ever.
        self.transfer("Send", self.input, COUNT, FLOAT, self.peer)
        self.call("GroupEnd")
        assert output.values() == pattern(self.peer)

    def window(self) -> None:
        count = 1 << 19  # PyTorch aligns a tensor of 2 MiB as windows need.
        data, window = self.buffer(pattern(self.rank, count)), c_void_p()
        self.call("CommWindowRegister", self.comm, data, 4 * count, byref(window), SYMMETRIC_WINDOW)
        self.transfer("AllReduce", data, data, count, FLOAT, SUM)
        assert data.values() == reduced(sum, count)
        self.call("CommWindowDeregister", self.comm, window)

    def error(self) -> None:
        result = self.functions["Send"](self.input, COUNT, FLOAT, RANKS, self.comm, None)
        assert result == INVALID_ARGUMENT
        assert b"invalid argument" in self.functions["GetErrorString"](result).lower()

    def destroy(self) -> None:
        self.call("CommDestroy", self.comm)

    CASES = (
        *(version, init),
        *(all_reduce, reduce, all_gather, reduce_scatter, broadcast, send_recv, group, window),
        *(error, destroy),
    )


def run_rank(library: str, cuda: bool, rank: int, pipe: Connection) -> None:
    faulthandler.dump_traceback_later(40, exit=True)
    client = Rank(library, cuda, rank, pipe)
    for case in Rank.CASES:
        case(client)
        pipe.send(None)  # A case has passed once it has on both ranks.
        pipe.recv()
        if rank == 0:
            print(f"ok     {case.__name__}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", help="the path of libtutti.so")
    parser.add_argument("--cuda", action="store_true", help="use PyTorch's tensors, with both ranks on GPU 0")
    arguments = parser.parse_args()
    os.environ.update(TUTTI_BACKEND="cuda" if arguments.cuda else "host", NCCL_MULTI_RANK_GPU_ENABLE="1")
    os.environ.update(NCCL_SOCKET_IFNAME="lo")

    context = multiprocessing.get_context("spawn")
    processes = []
    for rank, pipe in enumerate(context.Pipe()):
        processes.append(context.Process(target=run_rank, args=(arguments.library, arguments.cuda, rank, pipe)))
        processes[-1].start()
        pipe.close()  # So that a rank notices the other's end.
    for process in processes:
        process.join()
    return 1 if any(process.exitcode for process in processes) else 0


if __name__ == "__main__":
    sys.exit(main())
