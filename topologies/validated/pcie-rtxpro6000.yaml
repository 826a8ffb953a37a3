# Written by `tutti validate --record`; see docs/accuracy.md.
schema: 1
validated:
  - nccl; all_reduce; plain; 2 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 3.0% median; 11.6% p90; eddd1a5f
  - nccl; all_reduce; plain; 8 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 2.4% median; 25.3% p90; eddd1a5f
  - nccl; all_reduce; int8; 2 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 4.3% median; 10.9% p90; eddd1a5f
  - nccl; all_reduce; int8; 8 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 3.5% median; 15.3% p90; eddd1a5f
  - nccl; all_gather; plain; 2 GPUs in 1; 512 B to 512 MiB; launches; 42 fitted; 5.3% median; 8.2% p90; eddd1a5f
  - nccl; all_gather; plain; 8 GPUs in 1; 512 B to 512 MiB; launches; 42 fitted; 4.9% median; 25.9% p90; eddd1a5f
  - nccl; reduce_scatter; plain; 2 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 5.9% median; 9.9% p90; eddd1a5f
  - nccl; reduce_scatter; plain; 8 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 2.8% median; 24.4% p90; eddd1a5f
  - nccl; reduce_scatter; int8; 2 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 6.5% median; 16.6% p90; eddd1a5f
  - nccl; reduce_scatter; int8; 8 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 4.2% median; 19.7% p90; eddd1a5f
  - nccl; all_to_all; plain; 2 GPUs in 1; 512 B to 512 MiB; launches; 42 fitted; 7.3% median; 10.8% p90; eddd1a5f
  - nccl; all_to_all; plain; 8 GPUs in 1; 512 B to 512 MiB; launches; 39 fitted; 8.2% median; 13.7% p90; eddd1a5f
