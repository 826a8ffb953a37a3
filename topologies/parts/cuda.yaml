# A GPU backend's view of a machine, from which it makes its choices.
schema: 1
extends: hgx-h100
gpu:
  memory_efficiency: {value: 78%, origin: fitted}
  memory_latency: {value: 58 ns, origin: fitted}
nvlink: {reduces: false}
network: {reduces: false}
nccl: none
validated: none
moe: none
