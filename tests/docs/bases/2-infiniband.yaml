include: [1-roce.yaml]
fabric: {type: infiniband}
