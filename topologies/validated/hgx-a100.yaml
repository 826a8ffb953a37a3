# Written by `tutti validate --record`; see docs/accuracy.md.
schema: 1
validated:
  - nccl; all_reduce; plain; 2 GPUs in 1; 512 B to 512 MiB; launches; 24 fitted; 3.9% median; 8.7% p90; 25623e2a
  - nccl; all_reduce; plain; 4 GPUs in 1; 512 B to 512 MiB; launches; 24 fitted; 3.9% median; 8.8% p90; 25623e2a
  - nccl; all_reduce; plain; 8 GPUs in 1; 512 B to 512 MiB; launches; 24 fitted; 5.6% median; 11.6% p90; 25623e2a
  - nccl; all_reduce; plain; 16 GPUs in 2; 4 B to 8 GiB; launches; 60 fitted; 5.0% median; 23.5% p90; 25623e2a
  - nccl; all_reduce; int8; 2 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 4.0% median; 12.7% p90; 25623e2a
  - nccl; all_reduce; int8; 4 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 3.0% median; 6.6% p90; 25623e2a
  - nccl; all_reduce; int8; 8 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 2.6% median; 7.5% p90; 25623e2a
  - nccl; all_gather; plain; 2 GPUs in 1; 512 B to 512 MiB; launches; 45 fitted; 5.7% median; 16.6% p90; 25623e2a
  - nccl; all_gather; plain; 4 GPUs in 1; 512 B to 512 MiB; launches; 45 fitted; 3.9% median; 10.0% p90; 25623e2a
  - nccl; all_gather; plain; 8 GPUs in 1; 512 B to 512 MiB; launches; 45 fitted; 2.6% median; 7.0% p90; 25623e2a
  - nccl; all_gather; plain; 16 GPUs in 2; 256 B to 1 GiB; launches; 23 fitted; 4.1% median; 9.2% p90; 25623e2a
  - nccl; reduce_scatter; plain; 2 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 4.1% median; 6.9% p90; 25623e2a
  - nccl; reduce_scatter; plain; 4 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 3.7% median; 11.6% p90; 25623e2a
  - nccl; reduce_scatter; plain; 8 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 4.9% median; 10.0% p90; 25623e2a
  - nccl; reduce_scatter; int8; 2 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 4.8% median; 13.3% p90; 25623e2a
  - nccl; reduce_scatter; int8; 4 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 2.2% median; 7.0% p90; 25623e2a
  - nccl; reduce_scatter; int8; 8 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 4.4% median; 8.8% p90; 25623e2a
  - nccl; all_to_all; plain; 2 GPUs in 1; 512 B to 3 GiB; launches; 48 fitted; 2.8% median; 5.1% p90; 25623e2a
  - nccl; all_to_all; plain; 4 GPUs in 1; 512 B to 3 GiB; launches; 48 fitted; 5.2% median; 10.3% p90; 25623e2a
  - nccl; all_to_all; plain; 8 GPUs in 1; 512 B to 3 GiB; launches; 48 fitted; 6.1% median; 14.8% p90; 25623e2a
  - nccl; all_to_all; plain; 16 GPUs in 2; 64 B to 1 GiB; launches; 25 fitted; 2.4% median; 12.0% p90; 25623e2a
  - nccl; broadcast; plain; 2 GPUs in 1; 96 MiB to 384 MiB; launches; 3 fitted; 21.9% median; 23.6% p90; 25623e2a
  - nccl; broadcast; plain; 4 GPUs in 1; 96 MiB to 384 MiB; launches; 3 fitted; 6.9% median; 8.8% p90; 25623e2a
  - nccl; broadcast; plain; 8 GPUs in 1; 96 MiB to 384 MiB; launches; 3 fitted; 5.3% median; 7.8% p90; 25623e2a
