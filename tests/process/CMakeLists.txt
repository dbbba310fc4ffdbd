find_package(nlohmann_json REQUIRED)

gyre_test(process
  SOURCES harness.cc redis.cc socket.cc data_test.cc demo_test.cc membership_test.cc program_test.cc
          watch_test.cc
  LIBRARIES gyre_cli nlohmann_json::nlohmann_json)
target_compile_definitions(process_test PRIVATE GYRE_PROGRAM="$<TARGET_FILE:gyre>")
add_dependencies(process_test gyre)
