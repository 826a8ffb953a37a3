# A GPU backend's view of a machine, from which it makes its choices.
schema: 1
extends: hgx-h100
nvlink: {reduces: false}
network: {reduces: false}
nccl: none
validated: none
