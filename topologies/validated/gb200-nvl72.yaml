# Written by `tutti validate --record`; see docs/accuracy.md.
schema: 1
validated:
  - nccl; all_reduce; plain; 2 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 1.8% median; 4.6% p90; d753e708
  - nccl; all_reduce; plain; 4 GPUs in 1; 512 B to 8 GiB; launches; 23 fitted; 1.4% median; 7.5% p90; d753e708
  - nccl; all_reduce; plain; 8 GPUs in 1; 8 B to 32 GiB; launches; 33 fitted; 6.1% median; 8.9% p90; d753e708
  - nccl; all_reduce; plain; 64 GPUs in 1; 4 GiB to 8 GiB; launches; 2 fitted; 3.8% median; 6.7% p90; d753e708
  - nccl; all_reduce; plain; 128 GPUs in 2; 512 MiB to 16 GiB; launches; 8 fitted; 4.1% median; 7.6% p90; d753e708
  - nccl; all_reduce; int8; 2 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 2.0% median; 6.3% p90; d753e708
  - nccl; all_reduce; int8; 4 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 1.6% median; 4.6% p90; d753e708
  - nccl; all_gather; plain; 2 GPUs in 1; 512 B to 512 MiB; launches; 42 fitted; 3.2% median; 8.9% p90; d753e708
  - nccl; all_gather; plain; 4 GPUs in 1; 512 B to 512 MiB; launches; 42 fitted; 1.7% median; 3.5% p90; d753e708
  - nccl; reduce_scatter; plain; 2 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 0.8% median; 4.6% p90; d753e708
  - nccl; reduce_scatter; plain; 4 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 1.2% median; 4.2% p90; d753e708
  - nccl; reduce_scatter; int8; 2 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 1.5% median; 4.3% p90; d753e708
  - nccl; reduce_scatter; int8; 4 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 2.2% median; 4.7% p90; d753e708
  - nccl; all_to_all; plain; 2 GPUs in 1; 512 B to 512 MiB; launches; 42 fitted; 2.9% median; 18.2% p90; d753e708
  - nccl; all_to_all; plain; 4 GPUs in 1; 512 B to 8 GiB; launches; 44 fitted; 2.5% median; 12.0% p90; d753e708
  - nccl; all_to_all; plain; 8 GPUs in 1; 8 GiB to 16 GiB; launches; 2 fitted; 4.0% median; 4.1% p90; d753e708
  - nccl; all_to_all; plain; 64 GPUs in 1; 4 GiB to 8 GiB; launches; 2 fitted; 8.2% median; 11.5% p90; d753e708
  - nccl; all_to_all; plain; 128 GPUs in 2; 4 GiB to 8 GiB; launches; 2 fitted; 1.6% median; 1.9% p90; d753e708
