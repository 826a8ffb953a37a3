# NVIDIA B300, whose memory and NVLink are as fast as those of a B200.
schema: 1
extends: parts/b200
gpu: {model: b300}
