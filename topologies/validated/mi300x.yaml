# Written by `tutti validate --record`; see docs/accuracy.md.
schema: 1
validated:
  - rccl; all_reduce; 8 to 8 GPUs; 1 to 1 domains; 64 MiB to 8 GiB; 8 points; 1.0% median; 2.9% p90
