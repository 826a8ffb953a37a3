# Four B200 nodes added to twelve H100 nodes, one of which has a slow NIC.
schema: 1
extends: hgx-h100
nodes: 16
node_types:
  - {extends: hgx-b200, count: 4}
faults:
  nic: 7/0 at 50%
