support = [
  'support/rig.c',
  'support/simulate.c',
  'support/test.c',
]

suites = []

# sim/ and topologies/
suites += [
  'sim/engine_test.c',
  'sim/random_test.c',
]

# models/: the fabric
suites += [
  'models/dcqcn_test.c',
  'models/experiments_test.c',
  'models/fabric_properties_test.c',
  'models/incast_test.c',
]

# models/: servers and collectives
suites += [
  'models/binary_tree_test.c',
]

# scenarios/, analysis/ and cli/
suites += [
  'scenarios/import_text_test.c',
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
