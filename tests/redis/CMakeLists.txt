gyre_test(resp SOURCES resp_test.cc update_test.cc LIBRARIES gyre_doors gyre_sim)

gyre_test(redis SOURCES clients_test.cc differential_test.cc line.cc pipeline_test.cc LIBRARIES gyre_harness)
target_compile_definitions(redis_test PRIVATE GYRE_SOURCE="${PROJECT_SOURCE_DIR}")
