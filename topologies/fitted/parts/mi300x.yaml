# Written by `tutti calibrate --presets`; see docs/accuracy.md.
schema: 1
nvlink.efficiency: {value: 70.5%, origin: fitted}
