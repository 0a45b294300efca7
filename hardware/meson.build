# Only these two modules link libibverbs and MPI, and only `replay` loads them.
module_folder = get_option('prefix') / get_option('libdir') / 'fabricsim'
hardware_modules = []

# ibv_query_gid_ex() came with version 1.11, in rdma-core 32.
verbs = dependency('libibverbs', version: '>= 1.11', required: get_option('verbs'), include_type: 'system')
if verbs.found()
  hardware_modules += shared_module('fabricsim-verbs', 'verbs_module.c',
    name_prefix: '',
    dependencies: [base, verbs],
    install: true,
    install_dir: module_folder)
endif

# Meson's own search knows Open MPI's and Intel's compilers, but not always MPICH's.
mpi = dependency('', required: false)
if get_option('mpi').allowed()
  mpi = dependency('mpi', language: 'c', required: false, include_type: 'system')
endif
if not mpi.found()
  mpi = dependency('mpich', required: get_option('mpi'), include_type: 'system')
endif
if mpi.found()
  hardware_modules += shared_module('fabricsim-mpi', 'mpi_module.c',
    name_prefix: '',
    include_directories: root,
    dependencies: [glib, mpi],
    install: true,
    install_dir: module_folder)
endif

gmodule = dependency('gmodule-no-export-2.0', include_type: 'system')
hardware = declare_dependency(
  dependencies: [load, gmodule],
  link_with: static_library('hardware',
    files(
      'data.c',
      'figures.c',
      'keeper.c',
      'link_setup.c',
      'link_traffic.c',
      'memory.c',
      'module.c',
      'nic_counters.c',
      'plan.c',
      'ports.c',
      'replay.c',
      'restrictions.c',
      'roster.c',
      'tasks.c',
      'team.c',
      'walker.c',
      'world.c',
    ),
    c_args: '-DMODULE_FOLDER="@0@"'.format(module_folder),
    dependencies: [load, gmodule]))
