# Written by `tutti validate --record`; see docs/accuracy.md.
schema: 1
validated:
  - nccl; all_reduce; plain; 4 GPUs in 1; 8 B to 4 GiB; launches; 30 fitted; 1.7% median; 7.7% p90; a627069d
  - nccl; all_reduce; plain; 8 GPUs in 2; 8 B to 4 GiB; launches; 26 fitted; 10.0% median; 43.5% p90; a627069d
  - nccl; all_reduce; plain; 32 GPUs in 8; 8 B to 4 GiB; launches; 26 fitted; 5.6% median; 18.4% p90; a627069d
  - nccl; all_reduce; plain; 128 GPUs in 32; 8 B to 4 GiB; launches; 29 fitted; 10.9% median; 24.7% p90; a627069d
  - nccl; all_reduce; plain; 512 GPUs in 128; 16 B to 4 GiB; launches; 27 fitted; 16.7% median; 42.7% p90; a627069d
