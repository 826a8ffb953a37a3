# Written by `tutti validate --record`; see docs/accuracy.md.
schema: 1
validated:
  - nccl; all_reduce; 2 to 8 GPUs; 1 to 1 domains; 8 B to 16 GiB; 176 points; 3.4% median; 10.0% p90
  - nccl; all_reduce; 16 to 80 GPUs; 2 to 10 domains; 16 B to 16 GiB; 50 points; 3.1% median; 21.5% p90
  - nccl; all_gather; 2 to 8 GPUs; 1 to 1 domains; 512 B to 16 GiB; 146 points; 3.7% median; 11.1% p90
  - nccl; all_gather; 20 to 80 GPUs; 10 to 10 domains; 33553920 B to 17179869120 B; 20 points; 2.5% median; 22.8% p90
  - nccl; reduce_scatter; 2 to 8 GPUs; 1 to 1 domains; 512 B to 16 GiB; 146 points; 3.4% median; 12.5% p90
  - nccl; reduce_scatter; 20 to 80 GPUs; 10 to 10 domains; 33553920 B to 17179869120 B; 20 points; 10.6% median; 48.5% p90
  - nccl; all_to_all; 2 to 8 GPUs; 1 to 1 domains; 512 B to 16 GiB; 139 points; 4.7% median; 9.6% p90
  - nccl; all_to_all; 2 to 80 GPUs; 2 to 10 domains; 33553920 B to 16 GiB; 29 points; 1.8% median; 10.7% p90
  - nccl; sendrecv; 4 to 8 GPUs; 1 to 1 domains; 32 MiB to 16 GiB; 20 points; 3.6% median; 11.5% p90
  - nccl; sendrecv; 2 to 80 GPUs; 2 to 10 domains; 32 MiB to 16 GiB; 29 points; 9.3% median; 17.2% p90
