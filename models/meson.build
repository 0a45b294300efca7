collectives = declare_dependency(
  dependencies: topologies,
  link_with: static_library('collectives',
    files(
      'collectives/algorithm.c',
      'collectives/binary_tree.c',
      'collectives/communicator.c',
      'collectives/connections.c',
      'collectives/graph_log.c',
      'collectives/graph_search.c',
      'collectives/hccl.c',
      'collectives/hccl_env.c',
      'collectives/hccl_exchange.c',
      'collectives/hccl_plan.c',
      'collectives/log_ring.c',
      'collectives/log_tree.c',
      'collectives/nccl_choice.c',
      'collectives/nccl_env.c',
      'collectives/node_plan.c',
      'collectives/nvls.c',
      'collectives/operation.c',
      'collectives/point_to_point.c',
      'collectives/ring.c',
      'collectives/schedule.c',
      'collectives/transport.c',
      'collectives/tree.c',
      'collectives/tuning.c',
      'collectives/variable.c',
    ),
    dependencies: topologies))

# Apart from the models themselves, so that a scenario can be loaded without linking the engine.
model_settings = declare_dependency(
  dependencies: base,
  link_with: static_library('model_settings',
    files(
      'faults/fault_settings.c',
      'nic/dcqcn_settings.c',
      'nic/nic_settings.c',
      'port/port_settings.c',
      'switch/switch_settings.c',
    ),
    dependencies: base))

models = declare_dependency(
  dependencies: [collectives, engine, model_settings],
  link_with: static_library('models',
    files(
      'faults/deadlock.c',
      'faults/faults.c',
      'nic/dcqcn.c',
      'nic/nic.c',
      'nic/queue_pair.c',
      'nic/requester.c',
      'nic/responder.c',
      'port/packet.c',
      'port/pfc.c',
      'port/port.c',
      'server/bus.c',
      'server/kernel.c',
      'server/proxy.c',
      'switch/switch.c',
    ),
    dependencies: [collectives, engine, model_settings]))
