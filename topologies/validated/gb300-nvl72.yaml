# Written by `tutti validate --record`; see docs/accuracy.md.
schema: 1
validated:
  - nccl; all_reduce; plain; 4 GPUs in 1; 512 KiB to 16 GiB; launches; 16 fitted; 5.3% median; 22.1% p90; d9f01947
  - nccl; all_reduce; plain; 64 GPUs in 1; 512 KiB to 16 GiB; launches; 16 fitted; 4.3% median; 9.5% p90; d9f01947
  - nccl; all_to_all; plain; 4 GPUs in 1; 512 KiB to 16 GiB; launches; 16 fitted; 11.1% median; 23.5% p90; d9f01947
  - nccl; all_to_all; plain; 64 GPUs in 1; 512 KiB to 16 GiB; launches; 15 fitted; 4.1% median; 21.0% p90; d9f01947
