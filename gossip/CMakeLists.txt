add_library(gyre_gossip gossip.cc survey.cc)
target_link_libraries(gyre_gossip PUBLIC gyre_ring)
