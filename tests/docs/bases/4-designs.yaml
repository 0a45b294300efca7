include: [3-two-hosts.yaml]
designs:
  baseline:
  no-dcqcn: {nic.congestion_control: none}
sweep: {jobs.gradients.size: [1MiB]}
