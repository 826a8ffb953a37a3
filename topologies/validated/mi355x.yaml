# Written by `tutti validate --record`; see docs/accuracy.md.
schema: 1
validated:
  - rccl; all_reduce; plain; 2 GPUs in 1; 64 MiB to 8 GiB; launches; 8 fitted; 1.1% median; 1.8% p90; d619185a
  - rccl; all_reduce; plain; 4 GPUs in 1; 64 MiB to 8 GiB; launches; 8 fitted; 0.7% median; 1.8% p90; d619185a
  - rccl; all_reduce; plain; 8 GPUs in 1; 64 MiB to 8 GiB; launches; 8 fitted; 0.8% median; 1.9% p90; d619185a
  - rccl; all_reduce; plain; 2 GPUs in 2; 64 MiB to 8 GiB; launches; 8 fitted; 5.5% median; 6.3% p90; d619185a
  - rccl; all_reduce; plain; 4 GPUs in 2; 64 MiB to 8 GiB; launches; 8 fitted; 7.8% median; 8.9% p90; d619185a
  - rccl; all_reduce; plain; 8 GPUs in 2; 64 MiB to 8 GiB; launches; 8 fitted; 4.0% median; 9.3% p90; d619185a
  - rccl; all_reduce; plain; 16 GPUs in 2; 64 MiB to 8 GiB; launches; 8 fitted; 1.8% median; 36.7% p90; d619185a
