add_executable(balance_bench balance.cc)
target_link_libraries(balance_bench PRIVATE gyre_ring)
