# What is installed beside the program.
doc_folder = get_option('datadir') / 'doc/fabricsim'
install_data('../README.md', install_dir: doc_folder)
install_subdir('../docs', install_dir: doc_folder)

install_subdir('../scenarios',
  install_dir: data_folder,
  exclude_directories: ['check', 'import', 'load', 'run'],
  exclude_files: 'meson.build')

custom_target('scenario.schema.json',
  output: 'scenario.schema.json',
  command: [fabricsim, 'settings', '--json'],
  capture: true,
  install: true,
  install_dir: data_folder)

custom_target('fabricsim.1',
  output: 'fabricsim.1',
  command: [find_program('write-manual-page'), fabricsim, get_option('prefix') / get_option('datadir')],
  capture: true,
  install: true,
  install_dir: get_option('mandir') / 'man1')

install_data('completion.bash',
  rename: 'fabricsim',
  install_dir: get_option('datadir') / 'bash-completion/completions')
