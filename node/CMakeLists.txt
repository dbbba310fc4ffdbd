add_library(gyre_node
  peer.cc post.cc view.cc
  cluster/advice.cc cluster/agenda.cc cluster/agreement.cc cluster/orders.cc cluster/seeker.cc
  cluster/status.cc cluster/steward.cc
  data/coordinator.cc data/replica.cc data/round.cc data/router.cc data/scanner.cc
  sync/handover.cc sync/mover.cc sync/range_sync.cc sync/repair.cc)
target_link_libraries(gyre_node PUBLIC gyre_wire)
