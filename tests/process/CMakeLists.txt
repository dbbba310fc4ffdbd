add_library(gyre_harness harness.cc redis.cc socket.cc switchboard.cc)
target_link_libraries(gyre_harness PUBLIC gyre_cli gyre_test_main)
target_compile_definitions(gyre_harness PUBLIC GYRE_PROGRAM="$<TARGET_FILE:gyre>")
add_dependencies(gyre_harness gyre)

# Two programs, so that they can run side by side.
gyre_test(process
  SOURCES data_test.cc demo_test.cc membership_test.cc partitioning_test.cc program_test.cc updates_test.cc
    watch_test.cc
  LIBRARIES gyre_harness)
target_compile_definitions(process_test PRIVATE GYRE_DOCS="${PROJECT_SOURCE_DIR}/docs")
gyre_test(recovery SOURCES disk_test.cc healing_test.cc LIBRARIES gyre_harness)
