# Written by `tutti validate --record`; see docs/accuracy.md.
schema: 1
validated:
  - nccl; all_reduce; 4 to 64 GPUs; 1 to 1 domains; 512 KiB to 16 GiB; 32 points; 4.7% median; 11.8% p90
  - nccl; all_to_all; 4 to 64 GPUs; 1 to 1 domains; 512 KiB to 16 GiB; 31 points; 7.4% median; 23.5% p90
