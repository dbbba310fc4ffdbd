add_library(gyre_node
  cluster_clock.cc peer.cc post.cc reception.cc view.cc
  atomic/acceptor.cc atomic/effects.cc atomic/transactor.cc
  cluster/advice.cc cluster/agenda.cc cluster/agreement.cc cluster/announcements.cc cluster/orders.cc
  cluster/purge_agenda.cc cluster/seeker.cc cluster/status.cc cluster/steward.cc cluster/witness.cc
  data/coordinator.cc data/executor.cc data/hints.cc data/job.cc data/replica.cc data/round.cc data/router.cc
  data/scanner.cc data/sibling_writer.cc
  sync/handover.cc sync/mover.cc sync/range_sync.cc sync/repair.cc sync/tour.cc
  upkeep/audits.cc upkeep/purger.cc upkeep/sweeper.cc)
target_link_libraries(gyre_node PUBLIC gyre_wire)

add_library(gyre_doors doors/native.cc doors/resp.cc doors/session.cc)
target_link_libraries(gyre_doors PUBLIC gyre_node)

add_library(gyre_server
  server/data_directory.cc server/greeter.cc server/links.cc server/network.cc server/server.cc server/socket.cc)
target_link_libraries(gyre_server PUBLIC gyre_ring PRIVATE gyre_doors gyre_files spdlog::spdlog Threads::Threads)

# A peer frees its records in no order, which glibc's allocator handles slowly. Sanitizers bring their own.
if(NOT GYRE_SANITIZE)
  pkg_check_modules(jemalloc REQUIRED IMPORTED_TARGET jemalloc)
  target_link_libraries(gyre_server PRIVATE PkgConfig::jemalloc)
endif()
