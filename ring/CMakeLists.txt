add_library(gyre_ring arcs.cc cluster_state.cc dealer.cc draft.cc fair_load.cc key.cc layout.cc lineup.cc placement.cc
                      planner.cc replicas.cc ring.cc salts.cc sizes.cc slider.cc splitter.cc tracts.cc)
target_link_libraries(gyre_ring PUBLIC gyre_base absl::inlined_vector PRIVATE ${MURMURHASH})
set_target_properties(gyre_ring PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
