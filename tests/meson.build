support = [
  'support/data_executor.c',
  'support/rig.c',
  'support/servers.c',
  'support/simulate.c',
  'support/test.c',
]

suites = []

# sim/ and topologies/
suites += [
  'sim/engine_test.c',
  'sim/random_test.c',
  'topologies/clos_test.c',
  'topologies/planes_test.c',
  'topologies/routes_test.c',
  'topologies/server_graph_test.c',
]

# models/: the fabric
suites += [
  'models/bond_test.c',
  'models/credits_test.c',
  'models/cut_through_test.c',
  'models/dcqcn_test.c',
  'models/experiments_test.c',
  'models/fabric_properties_test.c',
  'models/faults_test.c',
  'models/ib_cc_test.c',
  'models/incast_test.c',
  'models/notification_test.c',
  'models/outcomes_test.c',
  'models/path_choice_test.c',
  'models/pfc_test.c',
  'models/qos_test.c',
  'models/selective_repeat_test.c',
  'models/switch_test.c',
  'models/tcp_test.c',
  'models/transport_test.c',
  'models/virtual_lanes_test.c',
]

# models/: servers and collectives
suites += [
  'models/schedule_data_test.c',
  'models/sharp_test.c',
  'models/schedule_shape_test.c',
  'models/binary_tree_test.c',
  'models/graph_search_test.c',
  'models/hccl_env_test.c',
  'models/kernel_test.c',
  'models/library_properties_test.c',
  'models/nccl_env_test.c',
  'models/tuning_test.c',
]

# scenarios/, analysis/ and cli/
support += ['support/program.c', 'support/replay.c', 'support/study_runs.c']
suites += [
  'scenarios/import_command_test.c',
  'scenarios/import_fabric_test.c',
  'scenarios/import_matrix_test.c',
  'scenarios/import_text_test.c',
  'scenarios/import_xml_test.c',
  'analysis/compare_test.c',
  'analysis/expect_test.c',
  'analysis/figures_test.c',
  'analysis/resume_test.c',
  'analysis/store_test.c',
  'analysis/store_safety_test.c',
  'cli/commands_test.c',
  'cli/examples_test.c',
  'cli/output_test.c',
  'scenarios/bad_input_test.c',
  'scenarios/env_file_test.c',
  'scenarios/graph_dump_test.c',
  'scenarios/graph_log_test.c',
  'scenarios/infiniband_keys_test.c',
  'scenarios/job_keys_test.c',
  'scenarios/mutation_test.c',
  'scenarios/override_keys_test.c',
  'scenarios/precedence_test.c',
  'scenarios/quantity_test.c',
  'scenarios/sweep_test.c',
  'scenarios/tenants_test.c',
  'scenarios/yaml_test.c',
]

unit_tests = executable('unit_tests', support, suites,
  dependencies: [analysis, run, cunit],
  build_by_default: false)

foreach suite : suites
  test(suite, unit_tests,
    args: suite,
    depends: fabricsim,
    env: {'FABRICSIM': fabricsim.full_path(), 'FABRICSIM_SOURCE': meson.project_source_root()},
    timeout: 300)
endforeach
