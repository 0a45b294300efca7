description: A step of training on 32 H100 GPUs, on InfiniBand and on RoCE

servers: {preset: hgx-h100, count: 4}
# A leaf per server, so that activations and gradients cross the spines.
topology: {kind: leaf-spine, leaves: 4, spines: 4, wiring: top-of-rack}
fabric: {rate: 400Gbps}
fidelity: fast

jobs:
  step:
    # Four of Llama 3 70B's 80 layers, to be quick. docs/training.md has the whole of a larger model.
    training:
      model: llama3-70b
      layers: 4
      vocabulary: 32000
      sequence: 4096
      tensor: 8
      pipeline: 2
      global_batch: 8
      bucket: 16MB

designs:
  infiniband: {fabric.type: infiniband}
  roce: {fabric.type: roce, fabric.routing: ecmp}
  roce-adaptive: {fabric.type: roce, fabric.routing: adaptive}

# Where flows collide is chance. Add --set 'sweep={seed: [1, 2, 3]}' to see by how much.

expect:
  - {metric: outcome, equals: completed}
  - {metric: drops, equals: 0}
  # The GPUs do the same work on any fabric.
  - {metric: compute_us, design: roce, relative_to: infiniband, min: 99.99%, max: 100.01%}
  # With the load spread evenly, what is left is framing and latency, on a small part of the step.
  - {metric: time_us, design: roce-adaptive, relative_to: infiniband, max: 103%}
  # Hashed flows collide, and the gradients that the backward pass does not hide take longer.
  - {metric: exposed_data_us, design: roce, relative_to: roce-adaptive, min: 120%}
