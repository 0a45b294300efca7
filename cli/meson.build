fabricsim_sources = files(
  'command.c',
  'json_output.c',
  'list.c',
  'main.c',
  'presets.c',
  'results.c',
  'run.c',
  'schedule.c',
  'settings.c',
  'show.c',
  'table.c',
  'terminal.c',
)
