find_package(doctest REQUIRED)

add_library(gyre_test_main OBJECT main.cc)
target_link_libraries(gyre_test_main PUBLIC doctest::doctest gyre_base)
target_compile_definitions(gyre_test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)

# gyre_test(NAME SOURCES ... LIBRARIES ...) builds the doctest program NAME_test and gives it to CTest.
function(gyre_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LIBRARIES")
  add_executable(${name}_test ${test_SOURCES})
  target_compile_options(${name}_test PRIVATE $<$<CONFIG:Release>:-Og>)  # They take far longer to optimise than to run.
  target_link_libraries(${name}_test PRIVATE gyre_test_main ${test_LIBRARIES})
  add_test(NAME ${name} COMMAND ${name}_test)
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
list(TRANSFORM suites REPLACE /CMakeLists.txt$ "")
foreach(suite ${suites})
  add_subdirectory(${suite})
endforeach()
