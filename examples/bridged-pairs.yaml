# Four PCIe cards, bridged in pairs. Traffic between the pairs takes the PCIe tree.
schema: 1
extends: pcie-l40s
node: {gpus: 4}
links:
  - gpu0 - gpu1 at 56 GB/s after 1 us
  - gpu2 - gpu3 at 56 GB/s after 1 us
