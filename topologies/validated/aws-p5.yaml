# Written by `tutti validate --record`; see docs/accuracy.md.
schema: 1
validated:
  - nccl; all_reduce; plain; 16 GPUs in 2; 8 B to 16 GiB; launches; 32 fitted; 7.2% median; 23.4% p90; 7038561f
