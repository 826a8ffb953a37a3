# Written by `tutti calibrate --presets`; see docs/accuracy.md.
schema: 1
rccl.launch_latency: {value: 13 us, origin: fitted}
rccl.ll.block_bandwidth: {value: 26.9 GB/s, origin: fitted}
rccl.ll.link_efficiency: {value: 67.4%, origin: fitted}
rccl.ll128.block_bandwidth: {value: 40.4 GB/s, origin: fitted}
rccl.ll128.step_latency: {value: 2.28 us, origin: fitted}
rccl.simple.block_bandwidth: {value: 327 GB/s, origin: fitted}
rccl.simple.piece_latency: {value: 0.636 us, origin: fitted}
rccl.simple.signal_latency: {value: 0.263 us, origin: fitted}
rccl.simple.step_latency: {value: 0.647 us, origin: fitted}
rccl.store_bandwidth: {value: 11.3 GB/s, origin: fitted}
rccl.tree_efficiency: {value: 81.9%, origin: fitted}
