# Written by `tutti calibrate --presets`; see docs/accuracy.md.
schema: 1
moe.deepep.low_latency.combine.block_bandwidth: {value: 20 GB/s, origin: fitted}
moe.deepep.low_latency.combine.copy_cost: {value: 0.448, origin: fitted}
moe.deepep.low_latency.combine.launch_latency: {value: 14.5 us, origin: fitted}
moe.deepep.low_latency.combine.link_efficiency: {value: 95.1%, origin: fitted}
moe.deepep.low_latency.combine.network_efficiency: {value: 100%, origin: fitted}
moe.deepep.low_latency.combine.network_latency: {value: 2.44 us, origin: fitted}
moe.deepep.low_latency.combine.peer_latency: {value: 1.22 us, origin: fitted}
moe.deepep.low_latency.combine.token_time: {value: 1 us, origin: fitted}
moe.deepep.low_latency.dispatch.block_bandwidth: {value: 20 GB/s, origin: fitted}
moe.deepep.low_latency.dispatch.copy_cost: {value: 0.366, origin: fitted}
moe.deepep.low_latency.dispatch.launch_latency: {value: 15.8 us, origin: fitted}
moe.deepep.low_latency.dispatch.link_efficiency: {value: 80.2%, origin: fitted}
moe.deepep.low_latency.dispatch.network_efficiency: {value: 100%, origin: fitted}
moe.deepep.low_latency.dispatch.network_latency: {value: 0.799 us, origin: fitted}
moe.deepep.low_latency.dispatch.peer_latency: {value: 1.36 us, origin: fitted}
moe.deepep.low_latency.dispatch.token_time: {value: 1 us, origin: fitted}
moe.deepep.normal.combine.block_bandwidth: {value: 39.2 GB/s, origin: fitted}
moe.deepep.normal.combine.copy_cost: {value: 0.901, origin: fitted}
moe.deepep.normal.combine.launch_latency: {value: 47.7 us, origin: fitted}
moe.deepep.normal.combine.link_efficiency: {value: 93.6%, origin: fitted}
moe.deepep.normal.combine.many_peers_efficiency: {value: 77.4%, origin: fitted}
moe.deepep.normal.combine.network_efficiency: {value: 70.4%, origin: fitted}
moe.deepep.normal.combine.network_latency: {value: 1.25 us, origin: fitted}
moe.deepep.normal.combine.peer_latency: {value: 0.783 us, origin: fitted}
moe.deepep.normal.combine.token_time: {value: 1.67 us, origin: fitted}
moe.deepep.normal.dispatch.block_bandwidth: {value: 24.9 GB/s, origin: fitted}
moe.deepep.normal.dispatch.copy_cost: {value: 0.273, origin: fitted}
moe.deepep.normal.dispatch.launch_latency: {value: 32.2 us, origin: fitted}
moe.deepep.normal.dispatch.link_efficiency: {value: 83.7%, origin: fitted}
moe.deepep.normal.dispatch.many_peers_efficiency: {value: 35.5%, origin: fitted}
moe.deepep.normal.dispatch.network_efficiency: {value: 85.4%, origin: fitted}
moe.deepep.normal.dispatch.network_latency: {value: 0.731 us, origin: fitted}
moe.deepep.normal.dispatch.peer_latency: {value: 0.285 us, origin: fitted}
moe.deepep.normal.dispatch.token_time: {value: 0.763 us, origin: fitted}
moe.trtllm.nvlink_one_sided.combine.block_bandwidth: {value: 20 GB/s, origin: fitted}
moe.trtllm.nvlink_one_sided.combine.copy_cost: {value: 0.134, origin: fitted}
moe.trtllm.nvlink_one_sided.combine.launch_latency: {value: 11.2 us, origin: fitted}
moe.trtllm.nvlink_one_sided.combine.link_efficiency: {value: 100%, origin: fitted}
moe.trtllm.nvlink_one_sided.combine.peer_latency: {value: 2.81 us, origin: fitted}
moe.trtllm.nvlink_one_sided.combine.token_time: {value: 1 us, origin: fitted}
moe.trtllm.nvlink_one_sided.dispatch.block_bandwidth: {value: 19 GB/s, origin: fitted}
moe.trtllm.nvlink_one_sided.dispatch.copy_cost: {value: 0.252, origin: fitted}
moe.trtllm.nvlink_one_sided.dispatch.launch_latency: {value: 10.3 us, origin: fitted}
moe.trtllm.nvlink_one_sided.dispatch.link_efficiency: {value: 100%, origin: fitted}
moe.trtllm.nvlink_one_sided.dispatch.peer_latency: {value: 1.82 us, origin: fitted}
moe.trtllm.nvlink_one_sided.dispatch.token_time: {value: 1.15 us, origin: fitted}
moe.trtllm.nvlink_two_sided.combine.block_bandwidth: {value: 8.13 GB/s, origin: fitted}
moe.trtllm.nvlink_two_sided.combine.copy_cost: {value: 0.52, origin: fitted}
moe.trtllm.nvlink_two_sided.combine.launch_latency: {value: 7.98 us, origin: fitted}
moe.trtllm.nvlink_two_sided.combine.link_efficiency: {value: 79.6%, origin: fitted}
moe.trtllm.nvlink_two_sided.combine.peer_latency: {value: 1.5 us, origin: fitted}
moe.trtllm.nvlink_two_sided.combine.token_time: {value: 8.36 us, origin: fitted}
moe.trtllm.nvlink_two_sided.dispatch.block_bandwidth: {value: 7.95 GB/s, origin: fitted}
moe.trtllm.nvlink_two_sided.dispatch.copy_cost: {value: 0.523, origin: fitted}
moe.trtllm.nvlink_two_sided.dispatch.launch_latency: {value: 7.91 us, origin: fitted}
moe.trtllm.nvlink_two_sided.dispatch.link_efficiency: {value: 90.3%, origin: fitted}
moe.trtllm.nvlink_two_sided.dispatch.peer_latency: {value: 0.954 us, origin: fitted}
moe.trtllm.nvlink_two_sided.dispatch.token_time: {value: 4.37 us, origin: fitted}
