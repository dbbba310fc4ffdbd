gyre_test(ring
  SOURCES address_test.cc cluster_state_test.cc draft_test.cc fair_load_test.cc key_test.cc placement_test.cc
          planner_test.cc ring_test.cc text_test.cc tracts_test.cc
  LIBRARIES gyre_ring)
