"""A communicator of Tutti's host backend, through ctypes, for tensors of float."""

import ctypes
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch.distributed as dist

from checked_call import ROOT, CheckedCall

NCCL_FLOAT = 7
NCCL_SUM = 0


class UniqueId(ctypes.Structure):
    _fields_ = (("internal", ctypes.c_ubyte * 128),)


class HostCommunicator:
    def __init__(self, library: Path, store: dist.Store, rank: int, ranks: int) -> None:
        self.library = ctypes.CDLL(str(library.resolve()))
        self.library.ncclGetLastError.restype = ctypes.c_char_p
        unique_id = UniqueId()
        if rank == 0:
            self.call("ncclGetUniqueId", ctypes.byref(unique_id))
            store.set("tutti", bytes(unique_id))
        self.comm = ctypes.c_void_p()
        unique_id = UniqueId.from_buffer_copy(store.get("tutti"))
        self.call("ncclCommInitRank", ctypes.byref(self.comm), ranks, unique_id, rank)

    def call(self, function: str, *arguments: object) -> None:
        if getattr(self.library, function)(*arguments) != 0:
            raise RuntimeError(f"{function}: {self.library.ncclGetLastError(None).decode()}")

    def bind(self, part: CheckedCall) -> Callable[[], object]:
        source, target = ctypes.c_void_p(part.input.data_ptr()), ctypes.c_void_p(part.output.data_ptr())
        elements = (ctypes.c_size_t(part.count), NCCL_FLOAT)

        def collective(function: str, *between: int) -> Callable[[], object]:
            return partial(self.call, function, source, target, *elements, *between, self.comm, None)

        def shift() -> None:
            self.call("ncclGroupStart")
            self.call("ncclRecv", target, *elements, part.previous, self.comm, None)
            self.call("ncclSend", source, *elements, part.next, self.comm, None)
            self.call("ncclGroupEnd")

        return {
            "all_reduce": collective("ncclAllReduce", NCCL_SUM),
            "all_gather": collective("ncclAllGather"),
            "reduce_scatter": collective("ncclReduceScatter", NCCL_SUM),
            "all_to_all": collective("ncclAlltoAll"),
            "broadcast": collective("ncclBroadcast", ROOT),
            "sendrecv": shift,
        }[part.collective]

    def destroy(self) -> None:
        self.call("ncclCommDestroy", self.comm)
