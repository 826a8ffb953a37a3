# NVIDIA B300, whose memory and NVLink are as fast as those of a B200.
schema: 1
extends: parts/b200
gpu:
  model: b300
  memory: {value: 270 GiB, origin: datasheet}
  flops:
    fp4: {value: 14 PFLOP/s, origin: datasheet}
  power: {value: 2.2 kW, origin: assumed}
  price: {value: 4.2 USD/h, origin: assumed}
