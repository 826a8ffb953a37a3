# Written by `tutti validate --record`; see docs/accuracy.md.
schema: 1
validated:
  - nccl; all_reduce; 2 to 8 GPUs; 1 to 1 domains; 512 B to 512 MiB; 126 points; 2.4% median; 6.6% p90
  - nccl; all_reduce; 16 to 16 GPUs; 2 to 2 domains; 8 B to 2 GiB; 27 points; 6.2% median; 14.3% p90
  - nccl; all_gather; 2 to 8 GPUs; 1 to 1 domains; 512 B to 512 MiB; 125 points; 2.3% median; 9.9% p90
  - nccl; reduce_scatter; 2 to 8 GPUs; 1 to 1 domains; 512 B to 512 MiB; 126 points; 2.3% median; 5.9% p90
  - nccl; all_to_all; 2 to 8 GPUs; 1 to 1 domains; 512 B to 512 MiB; 126 points; 4.4% median; 13.0% p90
