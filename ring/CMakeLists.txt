add_library(gyre_ring cluster_state.cc key.cc placement.cc)
target_link_libraries(gyre_ring PUBLIC gyre_base PRIVATE ${MURMURHASH})
