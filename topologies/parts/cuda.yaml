# A GPU backend's view of a machine, from which it makes its choices.
schema: 1
extends: hgx-h100
gpu:
  # Above the datasheet, since the FIFOs stay in the L2 cache.
  memory_bandwidth: {value: 5.6 TB/s, origin: fitted}
  memory_efficiency: {value: 100%, origin: fitted}
nvlink: {reduces: false}
network: {reduces: false}
nccl: none
validated: none
