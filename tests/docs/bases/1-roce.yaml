servers: {preset: hgx-h100, count: 8, gpus: 2, nics: 2}
topology: {kind: leaf-spine, leaves: 2, spines: 2, wiring: top-of-rack}
jobs:
  gradients: {collective: all_reduce, size: 64KiB}
