schema_files = gnome.compile_resources('schema_files', 'store/schema.gresource.xml',
  source_dir: 'store',
  c_name: 'schema_files')
schema_library = static_library('schema_files', schema_files, dependencies: gio, c_args: '-w')

fs = import('fs')
chartjs = []
foreach name, option : {'chart.min.js': 'chartjs', 'chart-licence.txt': 'chartjs_licence'}
  if not fs.is_file(get_option(option))
    error(get_option(option), 'is missing; install libjs-chart.js, or set the option', option)
  endif
  chartjs += fs.copyfile(get_option(option), name)
endforeach
report_files = gnome.compile_resources('report_files', 'report/report.gresource.xml',
  source_dir: 'report/page',
  dependencies: chartjs,
  c_name: 'report_files')
report_library = static_library('report_files', report_files, dependencies: gio, c_args: '-w')

analysis = declare_dependency(
  dependencies: [load, nlopt, run, sqlite],
  link_with: static_library('analysis',
    schema_files[1],
    report_files[1],
    files(
      'calibration/baseline.c',
      'calibration/calibration.c',
      'calibration/congestion.c',
      'calibration/congestion_incast.c',
      'calibration/congestion_ramp.c',
      'calibration/congestion_search.c',
      'calibration/descent.c',
      'calibration/fabric_match.c',
      'calibration/fitted_file.c',
      'calibration/knobs.c',
      'calibration/observation.c',
      'calibration/parameter.c',
      'calibration/surrogate.c',
      'calibration/suspects.c',
      'calibration/timing.c',
      'comparison/bottleneck.c',
      'comparison/comparison.c',
      'comparison/contenders.c',
      'comparison/differences.c',
      'comparison/headline.c',
      'comparison/prediction.c',
      'comparison/step_parts.c',
      'comparison/wording.c',
      'expect.c',
      'json_members.c',
      'measurements/counter_check.c',
      'measurements/csv.c',
      'measurements/formats.c',
      'measurements/hccl_test.c',
      'measurements/json_document.c',
      'measurements/log_lines.c',
      'measurements/measurement.c',
      'measurements/nccl_json.c',
      'measurements/nccl_run.c',
      'measurements/nccl_split.c',
      'measurements/nccl_tests.c',
      'measurements/perftest.c',
      'measurements/perftest_json.c',
      'measurements/reader.c',
      'measurements/series.c',
      'measurements/snapshot.c',
      'measurements/snapshot_text.c',
      'measurements/stored.c',
      'report/fabric_map.c',
      'report/page.c',
      'report/report.c',
      'report/run_story.c',
      'report/summary.c',
      'statistics.c',
      'store/claim.c',
      'store/database.c',
      'store/store.c',
      'trial.c',
      'tuning/dials.c',
      'tuning/fragment.c',
      'tuning/score.c',
      'tuning/search.c',
      'tuning/space.c',
      'tuning/tuning.c',
      'tuning/verdict.c',
    ),
    link_with: [schema_library, report_library],
    dependencies: [load, nlopt, run, sqlite]))
