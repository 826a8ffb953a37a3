schema: 1
moe.deepep.low_latency.dispatch.launch_latency: {value: 10 us, origin: fitted}
moe.deepep.low_latency.dispatch.link_efficiency: {value: 80%, origin: fitted}
moe.deepep.low_latency.combine.launch_latency: {value: 10 us, origin: fitted}
moe.deepep.low_latency.combine.link_efficiency: {value: 80%, origin: fitted}
