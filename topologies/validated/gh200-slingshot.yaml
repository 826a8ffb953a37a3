# Written by `tutti validate --record`; see docs/accuracy.md.
schema: 1
validated:
  - nccl; all_reduce; 4 to 4 GPUs; 1 to 1 domains; 8 B to 4 GiB; 30 points; 1.7% median; 7.7% p90
  - nccl; all_reduce; 8 to 512 GPUs; 2 to 128 domains; 8 B to 4 GiB; 108 points; 10.3% median; 39.5% p90
