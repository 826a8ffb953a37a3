# Written by `tutti calibrate --presets`; see docs/accuracy.md.
schema: 1
nvlink.efficiency: {value: 75.3%, origin: fitted}
nvlink.latency: {value: 0.558 us, origin: fitted}
