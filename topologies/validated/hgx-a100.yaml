# Written by `tutti validate --record`; see docs/accuracy.md.
schema: 1
validated:
  - nccl; all_reduce; 2 to 8 GPUs; 1 to 1 domains; 512 B to 512 MiB; 135 points; 4.0% median; 8.9% p90
  - nccl; all_reduce; 16 to 16 GPUs; 2 to 2 domains; 4 B to 8 GiB; 60 points; 4.8% median; 24.2% p90
  - nccl; all_gather; 2 to 8 GPUs; 1 to 1 domains; 512 B to 512 MiB; 135 points; 4.1% median; 11.8% p90
  - nccl; all_gather; 16 to 16 GPUs; 2 to 2 domains; 256 B to 1 GiB; 23 points; 3.8% median; 8.5% p90
  - nccl; reduce_scatter; 2 to 8 GPUs; 1 to 1 domains; 512 B to 512 MiB; 126 points; 4.1% median; 10.1% p90
  - nccl; all_to_all; 2 to 8 GPUs; 1 to 1 domains; 512 B to 3 GiB; 144 points; 4.0% median; 11.7% p90
  - nccl; all_to_all; 16 to 16 GPUs; 2 to 2 domains; 64 B to 1 GiB; 25 points; 2.5% median; 12.0% p90
  - nccl; broadcast; 2 to 8 GPUs; 1 to 1 domains; 96 MiB to 384 MiB; 9 points; 8.4% median; 22.3% p90
