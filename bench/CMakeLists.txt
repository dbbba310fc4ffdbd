add_executable(balance_bench balance.cc)
target_link_libraries(balance_bench PRIVATE gyre_ring)

# Each of the others is one file, which drives real peers.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
list(FILTER sources EXCLUDE REGEX "/balance.cc$")
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name}_bench ${source})
  target_link_libraries(${name}_bench PRIVATE gyre_test_main gyre_harness gyre_sim)
endforeach()
