# Written by `tutti validate --record`; see docs/accuracy.md.
schema: 1
validated:
  - nccl; all_reduce; plain; 2 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 4.1% median; 6.1% p90; 082b77b1
  - nccl; all_reduce; int8; 2 GPUs in 1; 2 KiB to 512 MiB; launches; 19 fitted; 3.9% median; 6.1% p90; 082b77b1
  - nccl; all_gather; plain; 2 GPUs in 1; 512 B to 512 MiB; launches; 42 fitted; 1.6% median; 13.9% p90; 082b77b1
  - nccl; reduce_scatter; plain; 2 GPUs in 1; 512 B to 512 MiB; launches; 20 fitted; 1.1% median; 8.5% p90; 082b77b1
  - nccl; reduce_scatter; int8; 2 GPUs in 1; 512 B to 512 MiB; launches; 21 fitted; 1.9% median; 11.2% p90; 082b77b1
  - nccl; all_to_all; plain; 2 GPUs in 1; 512 B to 512 MiB; launches; 42 fitted; 2.2% median; 13.2% p90; 082b77b1
