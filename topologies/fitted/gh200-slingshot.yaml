# Written by `tutti calibrate --presets`; see docs/accuracy.md.
schema: 1
nccl.launch_latency: {value: 4.63 us, origin: fitted}
nvlink.efficiency: {value: 81.8%, origin: fitted}
nvlink.latency: {value: 0.693 us, origin: fitted}
