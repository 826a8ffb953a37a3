# Written by `tutti calibrate --presets`; see docs/accuracy.md.
schema: 1
nccl.byte_reduce_cost: {value: 2.24, origin: fitted}
nccl.channel_latency: {value: 0.149 us, origin: fitted}
nccl.launch_latency: {value: 7.62 us, origin: fitted}
nccl.ll.block_bandwidth: {value: 46.8 GB/s, origin: fitted}
nccl.ll128.block_bandwidth: {value: 40.5 GB/s, origin: fitted}
nccl.ll128.step_latency: {value: 1.66 us, origin: fitted}
nccl.reduce_cost: {value: 0.927, origin: fitted}
nccl.send_latency: {value: 0.282 us, origin: fitted}
nccl.simple.block_bandwidth: {value: 92.4 GB/s, origin: fitted}
nccl.simple.peer_latency: {value: 0.754 us, origin: fitted}
nccl.simple.piece_latency: {value: 8.11 us, origin: fitted}
nccl.simple.signal_latency: {value: 0.499 us, origin: fitted}
nccl.simple.step_latency: {value: 1.21 us, origin: fitted}
nvlink.efficiency: {value: 74.6%, origin: fitted}
nvlink.latency: {value: 1.23 us, origin: fitted}
nvlink.reduce_efficiency: {value: 88.6%, origin: fitted}
