# Written by `tutti validate --record`; see docs/accuracy.md.
schema: 1
validated:
  - nccl; all_reduce; plain; 4 GPUs in 1; 512 KiB to 16 GiB; launches; 16 fitted; 5.3% median; 22.2% p90; 73013c2e
  - nccl; all_reduce; plain; 64 GPUs in 1; 512 KiB to 16 GiB; launches; 16 fitted; 4.3% median; 9.5% p90; 73013c2e
  - nccl; all_to_all; plain; 4 GPUs in 1; 512 KiB to 16 GiB; launches; 16 fitted; 11.4% median; 23.7% p90; 73013c2e
  - nccl; all_to_all; plain; 64 GPUs in 1; 512 KiB to 16 GiB; launches; 15 fitted; 3.9% median; 21.3% p90; 73013c2e
