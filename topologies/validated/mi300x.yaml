# Written by `tutti validate --record`; see docs/accuracy.md.
schema: 1
validated:
  - rccl; all_reduce; plain; 8 GPUs in 1; 64 MiB to 8 GiB; launches; 8 fitted; 1.0% median; 3.0% p90; 4c673360
