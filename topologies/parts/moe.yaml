# What DeepEP and TensorRT-LLM add to the fabric's time in dispatch and combine. Calibration starts from these.
schema: 1
moe:
  deepep:
    low_latency:
      dispatch:
        launch_latency: {value: 10 us, origin: assumed}
        peer_latency: {value: 1 us, origin: assumed}
        token_time: {value: 1 us, origin: assumed}
        block_bandwidth: {value: 20 GB/s, origin: assumed}
        link_efficiency: {value: 95%, origin: assumed}
        copy_cost: {value: 1, origin: assumed}
        network_latency: {value: 5 us, origin: assumed}
        network_efficiency: {value: 95%, origin: assumed}
      combine:
        launch_latency: {value: 10 us, origin: assumed}
        peer_latency: {value: 1 us, origin: assumed}
        token_time: {value: 1 us, origin: assumed}
        block_bandwidth: {value: 20 GB/s, origin: assumed}
        link_efficiency: {value: 95%, origin: assumed}
        copy_cost: {value: 1, origin: assumed}
        network_latency: {value: 5 us, origin: assumed}
        network_efficiency: {value: 95%, origin: assumed}
    normal:
      blocks: 20
      dispatch:
        launch_latency: {value: 30 us, origin: assumed}
        peer_latency: {value: 1 us, origin: assumed}
        token_time: {value: 1 us, origin: assumed}
        block_bandwidth: {value: 20 GB/s, origin: assumed}
        link_efficiency: {value: 95%, origin: assumed}
        copy_cost: {value: 1, origin: assumed}
        network_latency: {value: 5 us, origin: assumed}
        network_efficiency: {value: 95%, origin: assumed}
        many_peers_efficiency: {value: 70%, origin: assumed}
      combine:
        launch_latency: {value: 30 us, origin: assumed}
        peer_latency: {value: 1 us, origin: assumed}
        token_time: {value: 1 us, origin: assumed}
        block_bandwidth: {value: 20 GB/s, origin: assumed}
        link_efficiency: {value: 95%, origin: assumed}
        copy_cost: {value: 1, origin: assumed}
        network_latency: {value: 5 us, origin: assumed}
        network_efficiency: {value: 95%, origin: assumed}
        many_peers_efficiency: {value: 70%, origin: assumed}
  trtllm:
    nvlink_two_sided:
      dispatch:
        launch_latency: {value: 10 us, origin: assumed}
        peer_latency: {value: 1 us, origin: assumed}
        token_time: {value: 5 us, origin: assumed}
        block_bandwidth: {value: 10 GB/s, origin: assumed}
        link_efficiency: {value: 95%, origin: assumed}
        copy_cost: {value: 1, origin: assumed}
      combine:
        launch_latency: {value: 10 us, origin: assumed}
        peer_latency: {value: 1 us, origin: assumed}
        token_time: {value: 5 us, origin: assumed}
        block_bandwidth: {value: 10 GB/s, origin: assumed}
        link_efficiency: {value: 95%, origin: assumed}
        copy_cost: {value: 1, origin: assumed}
    nvlink_one_sided:
      dispatch:
        launch_latency: {value: 10 us, origin: assumed}
        peer_latency: {value: 1 us, origin: assumed}
        token_time: {value: 1 us, origin: assumed}
        block_bandwidth: {value: 20 GB/s, origin: assumed}
        link_efficiency: {value: 95%, origin: assumed}
        copy_cost: {value: 1, origin: assumed}
      combine:
        launch_latency: {value: 10 us, origin: assumed}
        peer_latency: {value: 1 us, origin: assumed}
        token_time: {value: 1 us, origin: assumed}
        block_bandwidth: {value: 20 GB/s, origin: assumed}
        link_efficiency: {value: 95%, origin: assumed}
        copy_cost: {value: 1, origin: assumed}
