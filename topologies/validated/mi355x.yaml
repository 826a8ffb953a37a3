# Written by `tutti validate --record`; see docs/accuracy.md.
schema: 1
validated:
  - rccl; all_reduce; plain; 2 GPUs in 1; 64 MiB to 8 GiB; launches; 8 fitted; 1.0% median; 1.8% p90; eca49d9d
  - rccl; all_reduce; plain; 4 GPUs in 1; 64 MiB to 8 GiB; launches; 8 fitted; 0.6% median; 1.8% p90; eca49d9d
  - rccl; all_reduce; plain; 8 GPUs in 1; 64 MiB to 8 GiB; launches; 8 fitted; 0.9% median; 1.9% p90; eca49d9d
  - rccl; all_reduce; plain; 2 GPUs in 2; 64 MiB to 8 GiB; launches; 8 fitted; 5.5% median; 6.2% p90; eca49d9d
  - rccl; all_reduce; plain; 4 GPUs in 2; 64 MiB to 8 GiB; launches; 8 fitted; 7.8% median; 8.9% p90; eca49d9d
  - rccl; all_reduce; plain; 8 GPUs in 2; 64 MiB to 8 GiB; launches; 8 fitted; 4.0% median; 9.2% p90; eca49d9d
  - rccl; all_reduce; plain; 16 GPUs in 2; 64 MiB to 8 GiB; launches; 8 fitted; 1.8% median; 36.6% p90; eca49d9d
