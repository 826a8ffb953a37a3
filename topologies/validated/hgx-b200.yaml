# Written by `tutti validate --record`; see docs/accuracy.md.
schema: 1
validated:
  - nccl; all_reduce; plain; 2 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 1.9% median; 4.5% p90; 9911e3e1
  - nccl; all_reduce; plain; 4 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 1.1% median; 4.5% p90; 9911e3e1
  - nccl; all_reduce; plain; 8 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 2.7% median; 9.7% p90; 9911e3e1
  - nccl; all_reduce; plain; 16 GPUs in 2; 8 B to 2 GiB; launches; 27 fitted; 6.3% median; 14.4% p90; 9911e3e1
  - nccl; all_reduce; int8; 2 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 1.6% median; 6.1% p90; 9911e3e1
  - nccl; all_reduce; int8; 4 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 1.1% median; 5.6% p90; 9911e3e1
  - nccl; all_reduce; int8; 8 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 3.8% median; 9.7% p90; 9911e3e1
  - nccl; all_gather; plain; 2 GPUs in 1; 512 B to 512 MiB; launches; 42 fitted; 3.5% median; 10.4% p90; 9911e3e1
  - nccl; all_gather; plain; 4 GPUs in 1; 512 B to 512 MiB; launches; 41 fitted; 2.4% median; 9.4% p90; 9911e3e1
  - nccl; all_gather; plain; 8 GPUs in 1; 512 B to 512 MiB; launches; 42 fitted; 2.1% median; 10.6% p90; 9911e3e1
  - nccl; reduce_scatter; plain; 2 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 1.9% median; 4.6% p90; 9911e3e1
  - nccl; reduce_scatter; plain; 4 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 2.6% median; 7.3% p90; 9911e3e1
  - nccl; reduce_scatter; plain; 8 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 3.1% median; 6.4% p90; 9911e3e1
  - nccl; reduce_scatter; int8; 2 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 2.2% median; 3.7% p90; 9911e3e1
  - nccl; reduce_scatter; int8; 4 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 2.8% median; 4.8% p90; 9911e3e1
  - nccl; reduce_scatter; int8; 8 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 3.1% median; 7.0% p90; 9911e3e1
  - nccl; all_to_all; plain; 2 GPUs in 1; 512 B to 512 MiB; launches; 42 fitted; 5.8% median; 17.3% p90; 9911e3e1
  - nccl; all_to_all; plain; 4 GPUs in 1; 512 B to 512 MiB; launches; 42 fitted; 2.7% median; 10.5% p90; 9911e3e1
  - nccl; all_to_all; plain; 8 GPUs in 1; 512 B to 512 MiB; launches; 42 fitted; 4.6% median; 11.1% p90; 9911e3e1
