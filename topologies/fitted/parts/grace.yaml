# Written by `tutti calibrate --presets`; see docs/accuracy.md.
schema: 1
nccl.launch_latency: {value: 8.13 us, origin: fitted}
