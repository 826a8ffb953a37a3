# Written by `tutti validate --record`; see docs/accuracy.md.
schema: 1
validated:
  - nccl; all_reduce; 2 to 8 GPUs; 1 to 1 domains; 512 B to 512 MiB; 84 points; 3.5% median; 14.0% p90
  - nccl; all_gather; 2 to 8 GPUs; 1 to 1 domains; 512 B to 512 MiB; 84 points; 5.2% median; 13.7% p90
  - nccl; reduce_scatter; 2 to 8 GPUs; 1 to 1 domains; 512 B to 512 MiB; 84 points; 4.5% median; 17.2% p90
  - nccl; all_to_all; 2 to 8 GPUs; 1 to 1 domains; 512 B to 512 MiB; 81 points; 7.2% median; 13.5% p90
