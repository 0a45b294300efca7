base = declare_dependency(
  include_directories: root,
  dependencies: [glib, libm, threads],
  link_with: static_library('base',
    files(
      'base/arena.c',
      'base/details.c',
      'base/error.c',
      'base/finding.c',
      'base/free_memory.c',
      'base/quantity.c',
      'base/record.c',
      'base/result.c',
      'base/result_bytes.c',
      'base/setting.c',
      'base/trace.c',
      'base/words.c',
    ),
    include_directories: root,
    dependencies: [glib, libm, threads]))

engine = declare_dependency(
  dependencies: base,
  link_with: static_library('engine',
    files(
      'engine/crew.c',
      'engine/engine.c',
      'engine/lineup.c',
      'engine/partition.c',
    ),
    dependencies: base))
