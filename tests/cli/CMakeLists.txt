gyre_test(cli
  SOURCES bench_test.cc config_test.cc csv_test.cc json_test.cc layout_test.cc report_test.cc view_test.cc
  LIBRARIES gyre_cli)
target_compile_definitions(cli_test PRIVATE GYRE_CONFIGS="${PROJECT_SOURCE_DIR}/configs")
