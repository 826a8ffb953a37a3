# Sixteen H100 nodes with half the usual NICs, at half the speed.
schema: 1
extends: hgx-h100
nodes: 16
node:
  nics: 4
nic:
  bandwidth: 200 Gb/s
