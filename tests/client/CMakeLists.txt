gyre_test(client
  SOURCES async_test.cc bench_test.cc cluster_test.cc dispatcher_test.cc
  LIBRARIES gyre_harness)
gyre_test(limits SOURCES crowd_test.cc limits_test.cc network_test.cc LIBRARIES gyre_harness gyre_server)

# The manual's examples are compiled as they stand.
set(manual ${PROJECT_SOURCE_DIR}/docs/client.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${manual})
file(READ ${manual} text)
foreach(name blocking asio)
  string(REGEX MATCH "```cpp\n// ${name}.cc\n([^`]*)```" found "${text}")
  file(GENERATE OUTPUT examples/${name}.cc CONTENT "${CMAKE_MATCH_1}")
endforeach()
target_include_directories(client_test PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
