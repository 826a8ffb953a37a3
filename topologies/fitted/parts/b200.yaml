# Written by `tutti calibrate --presets`; see docs/accuracy.md.
schema: 1
nccl.byte_reduce_cost: {value: 1.97, origin: fitted}
nccl.channel_latency: {value: 0.146 us, origin: fitted}
nccl.launch_latency: {value: 7.63 us, origin: fitted}
nccl.ll.block_bandwidth: {value: 47.2 GB/s, origin: fitted}
nccl.ll128.block_bandwidth: {value: 44.5 GB/s, origin: fitted}
nccl.ll128.step_latency: {value: 1.54 us, origin: fitted}
nccl.reduce_cost: {value: 0.918, origin: fitted}
nccl.send_latency: {value: 0.284 us, origin: fitted}
nccl.simple.block_bandwidth: {value: 92.8 GB/s, origin: fitted}
nccl.simple.peer_latency: {value: 0.754 us, origin: fitted}
nccl.simple.piece_latency: {value: 8.03 us, origin: fitted}
nccl.simple.signal_latency: {value: 0.501 us, origin: fitted}
nccl.simple.step_latency: {value: 1.24 us, origin: fitted}
nvlink.efficiency: {value: 74.5%, origin: fitted}
nvlink.latency: {value: 1.21 us, origin: fitted}
nvlink.reduce_efficiency: {value: 88.7%, origin: fitted}
