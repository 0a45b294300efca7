# See folder.c.
fuzz_targets = declare_dependency(
  dependencies: analysis,
  link_args: ['-Wl,--wrap=fopen64', '-Wl,--wrap=open64'],
  link_whole: static_library('fuzz_targets', 'folder.c', 'fuzzer.c', 'targets.c',
    dependencies: analysis,
    build_by_default: false))

if cc.get_id() == 'clang'
  executable('fuzzer',
    dependencies: fuzz_targets,
    link_args: '-fsanitize=fuzzer',
    build_by_default: false)
endif
