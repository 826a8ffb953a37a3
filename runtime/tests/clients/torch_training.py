"""The PyTorch test's cases that train a model, and compare it with one trained by a single process."""

from collections.abc import Callable

import torch
from torch import nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import FullyShardedDataParallel, fully_shard
from torch.distributed.fsdp.wrap import ModuleWrapPolicy
from torch.nn.parallel import DistributedDataParallel

from torch_job import Job

STEPS = 3
WIDTH = 33  # No number of ranks divides it, so shards are padded.
TOLERANCE = 1e-10  # In double precision, only the order of additions differs.


def new_model(seed: int = 0) -> nn.Sequential:
    torch.manual_seed(seed)
    return nn.Sequential(nn.Linear(WIDTH, 129), nn.Tanh(), nn.Linear(129, 129), nn.Tanh(), nn.Linear(129, 5)).double()


def train(model: nn.Module, share: Callable[[torch.Tensor], torch.Tensor]) -> None:
    generator = torch.Generator().manual_seed(1)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
    for _ in range(STEPS):
        batch = share(torch.randn(16, WIDTH + 5, generator=generator, dtype=torch.float64))
        optimizer.zero_grad()
        nn.functional.mse_loss(model(batch[:, :WIDTH]), batch[:, WIDTH:]).backward()
        optimizer.step()


def train_together(job: Job, model: nn.Module) -> None:
    train(model, lambda batch: batch.chunk(job.size)[job.rank].to(job.device))


def compare(job: Job, parameters: list[torch.Tensor]) -> None:
    alone = new_model()
    train(alone, lambda batch: batch)
    for (name, expected), got in zip(alone.named_parameters(), parameters, strict=True):
        job.expect(name, got, expected.detach(), TOLERANCE)


def ddp(job: Job) -> None:
    # The ranks start apart, so that rank 0's weights have to be broadcast.
    model = DistributedDataParallel(new_model(seed=job.rank).to(job.device), bucket_cap_mb=0.05)
    train_together(job, model)
    compare(job, list(model.parameters()))


def fsdp1(job: Job) -> None:
    model = FullyShardedDataParallel(
        new_model().to(job.device), auto_wrap_policy=ModuleWrapPolicy({nn.Linear}), device_id=job.device
    )
    train_together(job, model)
    with FullyShardedDataParallel.summon_full_params(model):
        compare(job, list(model.parameters()))


def fsdp2(job: Job) -> None:
    mesh = init_device_mesh(job.device.type, (job.size,))
    model = new_model().to(job.device)
    for module in (*model[::2], model):
        fully_shard(module, mesh=mesh)
    train_together(job, model)
    compare(job, [parameter.full_tensor() for parameter in model.parameters()])
