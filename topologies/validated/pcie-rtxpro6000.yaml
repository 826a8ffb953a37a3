# Written by `tutti validate --record`; see docs/accuracy.md.
schema: 1
validated:
  - nccl; all_reduce; plain; 2 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 2.9% median; 11.2% p90; 93d9d8d1
  - nccl; all_reduce; plain; 8 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 2.4% median; 25.6% p90; 93d9d8d1
  - nccl; all_reduce; int8; 2 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 4.5% median; 10.9% p90; 93d9d8d1
  - nccl; all_reduce; int8; 8 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 3.5% median; 14.6% p90; 93d9d8d1
  - nccl; all_gather; plain; 2 GPUs in 1; 512 B to 512 MiB; launches; 42 fitted; 5.9% median; 8.2% p90; 93d9d8d1
  - nccl; all_gather; plain; 8 GPUs in 1; 512 B to 512 MiB; launches; 42 fitted; 4.9% median; 26.1% p90; 93d9d8d1
  - nccl; reduce_scatter; plain; 2 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 5.4% median; 9.8% p90; 93d9d8d1
  - nccl; reduce_scatter; plain; 8 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 2.7% median; 24.9% p90; 93d9d8d1
  - nccl; reduce_scatter; int8; 2 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 6.4% median; 16.7% p90; 93d9d8d1
  - nccl; reduce_scatter; int8; 8 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 4.3% median; 19.8% p90; 93d9d8d1
  - nccl; all_to_all; plain; 2 GPUs in 1; 512 B to 512 MiB; launches; 42 fitted; 6.5% median; 10.9% p90; 93d9d8d1
  - nccl; all_to_all; plain; 8 GPUs in 1; 512 B to 512 MiB; launches; 39 fitted; 7.9% median; 14.3% p90; 93d9d8d1
