"""The PyTorch test's cases for collectives, sends and streams."""

import torch
import torch.distributed as dist
from torch.distributed import ReduceOp

from torch_job import COUNT, Job, pattern

FLOATS = [torch.float16, torch.bfloat16, torch.float32, torch.float64]
INTEGERS = [torch.int8, torch.uint8, torch.int32, torch.int64]
FP8 = [torch.float8_e4m3fn, torch.float8_e5m2]
LARGE = 1 << 20


def dtypes_to_move(job: Job) -> list[torch.dtype]:
    return [torch.float32, torch.bfloat16, torch.int64, torch.float8_e4m3fn if job.nccl else torch.uint8]


def all_reduce(job: Job) -> None:
    rows = job.inputs()
    for dtype in FLOATS + INTEGERS + (FP8 if job.nccl else []):
        results = [(ReduceOp.SUM, rows.sum(0)), (ReduceOp.MAX, rows.amax(0))]
        if dtype in (torch.float32, torch.int32):
            results += [(ReduceOp.MIN, rows.amin(0)), (ReduceOp.PRODUCT, rows.prod(0))]
        if dtype.is_floating_point or job.nccl:
            results.append((ReduceOp.AVG, rows.mean(0) if dtype.is_floating_point else rows.mean(0).trunc()))
        for op, expected in results:
            data = job.input(dtype=dtype)
            dist.all_reduce(data, op)
            job.expect(f"{dtype} {op}", data, expected)
    for count in (1, LARGE + 1):
        data = job.input(count)
        dist.all_reduce(data)
        job.expect(f"{count} elements", data, job.inputs(count).sum(0))


def premul_sum(job: Job) -> None:
    factors = torch.arange(2.0, job.size + 2).double()
    expected = factors @ job.inputs()
    for dtype in (torch.float16, torch.float32, torch.float64):
        on_host = float(factors[job.rank])
        for factor in (on_host, torch.tensor([on_host], dtype=dtype, device=job.device)):
            data = job.input(dtype=dtype)
            dist.all_reduce(data, dist._make_nccl_premul_sum(factor))
            job.expect(f"{dtype} by a {type(factor).__name__}", data, expected)


def all_gather(job: Job) -> None:
    for dtype in dtypes_to_move(job):
        whole = job.output(COUNT * job.size, dtype)
        dist.all_gather_into_tensor(whole, job.input(dtype=dtype))
        job.expect(str(dtype), whole, job.inputs())
    parts = [job.output() for _ in job.ranks]
    dist.all_gather(parts, job.input())
    job.expect("list", torch.cat(parts), job.inputs())
    if job.nccl:
        parts = [job.output(COUNT + rank) for rank in job.ranks]
        dist.all_gather(parts, job.input(COUNT + job.rank))
        job.expect("uneven list", torch.cat(parts), torch.cat([pattern(rank, COUNT + rank) for rank in job.ranks]))


def reduce_scatter(job: Job) -> None:
    rows = job.inputs(COUNT * job.size).chunk(job.size, dim=1)[job.rank]
    for dtype in dtypes_to_move(job):
        part = job.output(dtype=dtype)
        dist.reduce_scatter_tensor(part, job.input(COUNT * job.size, dtype=dtype))
        job.expect(str(dtype), part, rows.sum(0))
    part = job.output()
    dist.reduce_scatter(part, list(job.input(COUNT * job.size).chunk(job.size)), ReduceOp.AVG)
    job.expect("average of a list", part, rows.mean(0))


def rooted(job: Job) -> None:
    for turn, dtype in enumerate(dtypes_to_move(job)):
        root = turn % job.size
        is_root = job.rank == root
        data = job.input(dtype=dtype)
        dist.broadcast(data, root)
        job.expect(f"broadcast {dtype}", data, pattern(root))

        data = job.input(dtype=dtype)
        dist.reduce(data, root)
        if is_root:
            job.expect(f"reduce {dtype}", data, job.inputs().sum(0))

        parts = [job.output(dtype=dtype) for _ in job.ranks] if is_root else None
        dist.gather(job.input(dtype=dtype), parts, root)
        for rank, part in enumerate(parts or []):
            job.expect(f"gather {dtype}", part, pattern(rank))

        data = job.output(dtype=dtype)
        dist.scatter(data, [job.input(salt=rank, dtype=dtype) for rank in job.ranks] if is_root else None, root)
        job.expect(f"scatter {dtype}", data, pattern(root, salt=job.rank))


def all_to_all(job: Job) -> None:
    for dtype in dtypes_to_move(job):
        data = job.output(COUNT * job.size, dtype)
        dist.all_to_all_single(data, job.input(COUNT * job.size, dtype=dtype))
        job.expect(str(dtype), data, job.inputs(COUNT * job.size).chunk(job.size, dim=1)[job.rank])


def uneven_all_to_all(job: Job) -> None:
    def count(source: int, target: int) -> int:
        return (3, 0, 70001, COUNT, 64)[(2 * source + target) % 5]

    sent = [job.input(count(job.rank, peer), salt=peer) for peer in job.ranks]
    counts = [count(peer, job.rank) for peer in job.ranks]
    expected = torch.cat([pattern(peer, counts[peer], salt=job.rank) for peer in job.ranks])

    whole = job.output(sum(counts))
    dist.all_to_all_single(whole, torch.cat(sent), counts, [len(part) for part in sent])
    job.expect("single", whole, expected)
    if job.nccl:
        parts = [job.output(length) for length in counts]
        dist.all_to_all(parts, sent)
        job.expect("list", torch.cat(parts), expected)


def send_recv(job: Job) -> None:
    partner = job.rank ^ 1
    for count in (1, LARGE + 1):
        for sender in (0, 1):
            if job.rank % 2 == sender:
                dist.send(job.input(count), partner)
            else:
                data = job.output(count)
                dist.recv(data, partner)
                job.expect(f"{count} elements", data, pattern(partner, count))


def isend_irecv(job: Job) -> None:
    partner = job.size - 1 - job.rank
    sending = job.rank < partner
    messages = [job.input(salt=salt) if sending else job.output() for salt in range(3)]
    for work in [(dist.isend if sending else dist.irecv)(message, partner) for message in messages]:
        work.wait()
    for salt, message in enumerate(messages):
        job.expect(f"message {salt}", message, pattern(min(job.rank, partner), salt=salt))


def start_shifts(job: Job, sent: torch.Tensor, received: dict[int, torch.Tensor]) -> list[dist.Work]:
    """One batch, in which `received[distance]` comes from the rank that far before this one."""
    batch = []
    for distance, data in received.items():
        batch.append(dist.P2POp(dist.irecv, data, (job.rank - distance) % job.size))
        batch.append(dist.P2POp(dist.isend, sent, (job.rank + distance) % job.size))
    return dist.batch_isend_irecv(batch)


def batch_isend_irecv(job: Job) -> None:
    for count in (COUNT, LARGE):
        sent = job.input(count)
        received = {distance: job.output(count) for distance in range(0 if job.nccl else 1, job.size)}
        for work in start_shifts(job, sent, received):
            work.wait()
        for distance, data in received.items():
            job.expect(
                f"{count} elements at distance {distance}", data, pattern((job.rank - distance) % job.size, count)
            )


def coalesced(job: Job) -> None:
    counts = (1, COUNT, 65536)
    summed = [job.input(count) for count in counts]
    with dist._coalescing_manager():
        for data in summed:
            dist.all_reduce(data)
    gathered = [job.output(count * job.size) for count in counts]
    with dist._coalescing_manager():
        for count, whole in zip(counts, gathered, strict=True):
            dist.all_gather_into_tensor(whole, job.input(count))
    scattered = [job.output(count) for count in counts]
    with dist._coalescing_manager():
        for count, part in zip(counts, scattered, strict=True):
            dist.reduce_scatter_tensor(part, job.input(count * job.size))
    for index, count in enumerate(counts):
        job.expect(f"all_reduce of {count}", summed[index], job.inputs(count).sum(0))
        job.expect(f"all_gather of {count}", gathered[index], job.inputs(count))
        own_part = job.inputs(count * job.size).sum(0).chunk(job.size)[job.rank]
        job.expect(f"reduce_scatter of {count}", scattered[index], own_part)


def objects(job: Job) -> None:
    def note(rank: int) -> dict[str, object]:
        return {"rank": rank, "text": "x" * (100 * rank)}

    notes = [note(rank) for rank in job.ranks]
    gathered = [None] * job.size
    dist.all_gather_object(gathered, note(job.rank))
    job.require("all_gather_object", gathered == notes)
    shared = [note(job.rank)]
    dist.broadcast_object_list(shared, 1)
    job.require("broadcast_object_list", shared == [note(1)])
    gathered = [None] * job.size if job.rank == 0 else None
    dist.gather_object(note(job.rank), gathered, 0)
    job.require("gather_object", job.rank != 0 or gathered == notes)
    own = [None]
    dist.scatter_object_list(own, notes if job.rank == 0 else None, 0)
    job.require("scatter_object_list", own == [note(job.rank)])


def barrier(job: Job) -> None:
    job.store.add("at barrier", 1)
    dist.barrier()
    job.require("left before all had come", job.store.add("at barrier", 0) == job.size)


def side_streams(job: Job) -> None:
    """Each call must wait for the kernel before it, and hold back the kernel after it."""
    streams = torch.get_device_module(job.device)
    sides = [streams.Stream() for _ in range(3)]
    buffers = [job.input(LARGE, salt) for salt in range(len(sides))]
    streams.synchronize()
    works = []
    for index, (side, data) in enumerate(zip(sides, buffers, strict=True)):
        with streams.stream(side):
            if job.device.type == "cuda":
                torch.cuda._sleep(2_000_000)
            # A call that is not async goes on the side stream itself, while the others are in flight.
            works.append(dist.all_reduce(data.mul_(2), async_op=index != 1))
    for side, data, work in zip(sides, buffers, works, strict=True):
        with streams.stream(side):
            if work is not None:
                work.wait()
            data.add_(1)
    streams.synchronize()
    for salt, data in enumerate(buffers):
        job.expect(f"stream {salt}", data, 2 * job.inputs(LARGE, salt).sum(0) + 1)


def cuda_graph(job: Job) -> None:
    source, summed, shifted, gathered = job.input(), job.output(), job.output(), job.output(COUNT * job.size)

    def step() -> None:
        dist.all_reduce(summed.copy_(source))
        dist.all_gather_into_tensor(gathered, source, async_op=True).wait()
        for work in start_shifts(job, source, {1: shifted}):
            work.wait()

    step()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    for salt, run in enumerate((graph.replay, graph.replay, step, graph.replay), start=1):
        source.copy_(job.input(salt=salt))
        run()
        job.expect(f"all_reduce {salt}", summed, job.inputs(salt=salt).sum(0))
        job.expect(f"all_gather {salt}", gathered, job.inputs(salt=salt))
        job.expect(f"send {salt}", shifted, pattern((job.rank - 1) % job.size, salt=salt))
    graph.reset()
