# Written by `tutti validate --record`; see docs/accuracy.md.
schema: 1
validated:
  - nccl; all_reduce; 2 to 64 GPUs; 1 to 1 domains; 8 B to 32 GiB; 121 points; 2.5% median; 7.6% p90
  - nccl; all_reduce; 128 to 128 GPUs; 2 to 2 domains; 512 MiB to 16 GiB; 8 points; 4.2% median; 7.7% p90
  - nccl; all_gather; 2 to 4 GPUs; 1 to 1 domains; 512 B to 512 MiB; 84 points; 1.9% median; 8.0% p90
  - nccl; reduce_scatter; 2 to 4 GPUs; 1 to 1 domains; 512 B to 512 MiB; 84 points; 1.3% median; 4.5% p90
  - nccl; all_to_all; 2 to 64 GPUs; 1 to 1 domains; 512 B to 16 GiB; 90 points; 2.8% median; 12.9% p90
  - nccl; all_to_all; 128 to 128 GPUs; 2 to 2 domains; 4 GiB to 8 GiB; 2 points; 1.6% median; 1.9% p90
