schema_files = gnome.compile_resources('schema_files', 'schema.gresource.xml', c_name: 'schema_files')
schema_library = static_library('schema_files', schema_files, dependencies: gio, c_args: '-w')

analysis = declare_dependency(
  dependencies: [load, nlopt, run, sqlite],
  link_with: static_library('analysis',
    schema_files[1],
    files(
      'bottleneck.c',
      'calibration/calibration.c',
      'calibration/fitted_file.c',
      'calibration/parameter.c',
      'calibration/trial.c',
      'claim.c',
      'comparison.c',
      'contenders.c',
      'database.c',
      'differences.c',
      'measurements/csv.c',
      'measurements/formats.c',
      'measurements/measurement.c',
      'measurements/reader.c',
      'measurements/series.c',
      'measurements/stored.c',
      'statistics.c',
      'store.c',
      'verdict.c',
    ),
    link_with: schema_library,
    dependencies: [load, nlopt, run, sqlite]))
