# A Grace CPU beside Blackwell or later GPUs.
schema: 1
node: {cpu: arm}
