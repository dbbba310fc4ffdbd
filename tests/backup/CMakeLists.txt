gyre_test(backup SOURCES backup_test.cc damage_test.cc fixture_test.cc samples.cc LIBRARIES gyre_harness)
target_compile_definitions(backup_test PRIVATE GYRE_FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures")
