add_library(gyre_node
  peer.cc post.cc view.cc
  cluster/advice.cc cluster/agenda.cc cluster/agreement.cc cluster/orders.cc cluster/seeker.cc
  cluster/status.cc cluster/steward.cc
  data/coordinator.cc data/replica.cc data/round.cc data/router.cc data/scanner.cc
  sync/handover.cc sync/mover.cc sync/range_sync.cc sync/repair.cc)
target_link_libraries(gyre_node PUBLIC gyre_wire)

add_library(gyre_doors doors/native.cc doors/resp.cc doors/session.cc)
target_link_libraries(gyre_doors PUBLIC gyre_node)

add_library(gyre_server
  server/data_directory.cc server/greeter.cc server/links.cc server/network.cc server/server.cc server/socket.cc)
target_link_libraries(gyre_server PUBLIC gyre_ring PRIVATE gyre_doors gyre_files spdlog::spdlog Threads::Threads)
