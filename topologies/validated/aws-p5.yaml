# Written by `tutti validate --record`; see docs/accuracy.md.
schema: 1
validated:
  - nccl; all_reduce; 16 to 16 GPUs; 2 to 2 domains; 8 B to 16 GiB; 32 points; 8.0% median; 23.9% p90
