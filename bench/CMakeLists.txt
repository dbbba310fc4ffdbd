add_executable(balance_bench balance.cc)
target_link_libraries(balance_bench PRIVATE gyre_ring)

foreach(name cluster healing)
  add_executable(${name}_bench ${name}.cc)
  target_link_libraries(${name}_bench PRIVATE gyre_test_main gyre_harness)
endforeach()
