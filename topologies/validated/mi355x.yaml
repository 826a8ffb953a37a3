# Written by `tutti validate --record`; see docs/accuracy.md.
schema: 1
validated:
  - rccl; all_reduce; 2 to 8 GPUs; 1 to 1 domains; 64 MiB to 8 GiB; 24 points; 0.8% median; 2.1% p90
  - rccl; all_reduce; 2 to 16 GPUs; 2 to 2 domains; 64 MiB to 8 GiB; 32 points; 4.9% median; 13.3% p90
