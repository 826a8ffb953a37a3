# Written by `tutti calibrate --presets`; see docs/accuracy.md.
schema: 1
moe.deepep.low_latency.combine.launch_latency: {value: 7.52 us, origin: fitted}
moe.deepep.low_latency.combine.link_efficiency: {value: 62.7%, origin: fitted}
moe.deepep.low_latency.dispatch.launch_latency: {value: 8.3 us, origin: fitted}
moe.deepep.low_latency.dispatch.link_efficiency: {value: 71.3%, origin: fitted}
