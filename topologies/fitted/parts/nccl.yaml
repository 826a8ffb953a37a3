# Written by `tutti calibrate --presets`; see docs/accuracy.md.
schema: 1
nccl.tree_efficiency: {value: 75.7%, origin: fitted}
