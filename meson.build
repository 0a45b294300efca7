project('fabricsim', 'c',
  version: '0.2.0',
  meson_version: '>= 1.0.0',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=release', 'b_lto=true'])

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_POSIX_C_SOURCE=200809L',
  '-DFABRICSIM_VERSION="@0@"'.format(meson.project_version()),
  # Fused multiply-adds would make results depend on the processor.
  '-ffp-contract=off',
  # Handlers share signatures, and tables leave most members at zero.
  '-Wno-unused-parameter', '-Wno-missing-field-initializers',
  '-Wshadow', '-Wconversion', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wvla', '-Wformat=2',
  language: 'c')

root = include_directories('.')
glib = dependency('glib-2.0', version: '>= 2.74', include_type: 'system')
gio = dependency('gio-2.0', include_type: 'system')
json_glib = dependency('json-glib-1.0', include_type: 'system')
libyaml = dependency('yaml-0.1')
sqlite = dependency('sqlite3', version: '>= 3.37')
nlopt = dependency('nlopt', include_type: 'system')
libm = cc.find_library('m')
threads = dependency('threads')
gnome = import('gnome')

# From the bottom up: a folder uses only those before it.
subdir('sim')
subdir('topologies')
subdir('models')
subdir('scenarios')
subdir('hardware')
subdir('analysis')
subdir('cli')

data_folder = get_option('prefix') / get_option('datadir') / 'fabricsim'
fabricsim = executable('fabricsim', fabricsim_sources,
  c_args: '-DEXAMPLES_FOLDER="@0@"'.format(data_folder / 'scenarios'),
  dependencies: [analysis, check, hardware, run],
  link_depends: hardware_modules,
  install: true)

subdir('packaging')

cunit = dependency('cunit', required: false)
if cunit.found()
  subdir('tests')
endif
