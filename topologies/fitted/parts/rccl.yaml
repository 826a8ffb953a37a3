# Written by `tutti calibrate --presets`; see docs/accuracy.md.
schema: 1
rccl.launch_latency: {value: 12.2 us, origin: fitted}
rccl.ll.block_bandwidth: {value: 24.4 GB/s, origin: fitted}
rccl.ll.link_efficiency: {value: 67.5%, origin: fitted}
rccl.ll128.block_bandwidth: {value: 37.7 GB/s, origin: fitted}
rccl.ll128.step_latency: {value: 2.32 us, origin: fitted}
rccl.simple.block_bandwidth: {value: 326 GB/s, origin: fitted}
rccl.simple.piece_latency: {value: 0.629 us, origin: fitted}
rccl.simple.signal_latency: {value: 0.261 us, origin: fitted}
rccl.simple.step_latency: {value: 0.666 us, origin: fitted}
rccl.store_bandwidth: {value: 11.3 GB/s, origin: fitted}
rccl.tree_efficiency: {value: 82%, origin: fitted}
