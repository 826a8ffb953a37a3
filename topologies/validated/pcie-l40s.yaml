# Written by `tutti validate --record`; see docs/accuracy.md.
schema: 1
validated:
  - nccl; all_reduce; 2 to 2 GPUs; 1 to 1 domains; 512 B to 512 MiB; 40 points; 4.1% median; 6.4% p90
  - nccl; all_gather; 2 to 2 GPUs; 1 to 1 domains; 512 B to 512 MiB; 42 points; 1.6% median; 13.9% p90
  - nccl; reduce_scatter; 2 to 2 GPUs; 1 to 1 domains; 512 B to 512 MiB; 41 points; 1.2% median; 10.6% p90
  - nccl; all_to_all; 2 to 2 GPUs; 1 to 1 domains; 512 B to 512 MiB; 42 points; 2.2% median; 13.2% p90
