add_library(gyre_base address.cc assert.cc text.cc)
target_include_directories(gyre_base PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(gyre_base PUBLIC GYRE_VERSION="${PROJECT_VERSION}")
target_link_libraries(gyre_base PUBLIC Boost::headers fmt::fmt)
