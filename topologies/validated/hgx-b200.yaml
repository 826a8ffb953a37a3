# Written by `tutti validate --record`; see docs/accuracy.md.
schema: 1
validated:
  - nccl; all_reduce; plain; 2 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 1.8% median; 4.4% p90; c90ea7e2
  - nccl; all_reduce; plain; 4 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 1.4% median; 4.6% p90; c90ea7e2
  - nccl; all_reduce; plain; 8 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 2.9% median; 9.4% p90; c90ea7e2
  - nccl; all_reduce; plain; 16 GPUs in 2; 8 B to 2 GiB; launches; 27 fitted; 6.2% median; 16.4% p90; c90ea7e2
  - nccl; all_reduce; int8; 2 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 2.0% median; 8.4% p90; c90ea7e2
  - nccl; all_reduce; int8; 4 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 0.7% median; 4.7% p90; c90ea7e2
  - nccl; all_reduce; int8; 8 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 2.8% median; 10.7% p90; c90ea7e2
  - nccl; all_gather; plain; 2 GPUs in 1; 512 B to 512 MiB; launches; 42 fitted; 3.6% median; 10.6% p90; c90ea7e2
  - nccl; all_gather; plain; 4 GPUs in 1; 512 B to 512 MiB; launches; 41 fitted; 2.2% median; 9.6% p90; c90ea7e2
  - nccl; all_gather; plain; 8 GPUs in 1; 512 B to 512 MiB; launches; 42 fitted; 2.9% median; 11.3% p90; c90ea7e2
  - nccl; reduce_scatter; plain; 2 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 1.9% median; 4.8% p90; c90ea7e2
  - nccl; reduce_scatter; plain; 4 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 2.4% median; 7.6% p90; c90ea7e2
  - nccl; reduce_scatter; plain; 8 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 2.7% median; 6.6% p90; c90ea7e2
  - nccl; reduce_scatter; int8; 2 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 2.2% median; 4.4% p90; c90ea7e2
  - nccl; reduce_scatter; int8; 4 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 2.3% median; 4.2% p90; c90ea7e2
  - nccl; reduce_scatter; int8; 8 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 2.0% median; 7.7% p90; c90ea7e2
  - nccl; all_to_all; plain; 2 GPUs in 1; 512 B to 512 MiB; launches; 42 fitted; 5.6% median; 17.0% p90; c90ea7e2
  - nccl; all_to_all; plain; 4 GPUs in 1; 512 B to 512 MiB; launches; 42 fitted; 2.8% median; 10.2% p90; c90ea7e2
  - nccl; all_to_all; plain; 8 GPUs in 1; 512 B to 512 MiB; launches; 42 fitted; 4.8% median; 10.9% p90; c90ea7e2
