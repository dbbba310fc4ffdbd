add_library(gyre_node
  cluster_clock.cc peer.cc post.cc reception.cc view.cc
  atomic/acceptor.cc atomic/effects.cc atomic/transactor.cc
  cluster/advice.cc cluster/agenda.cc cluster/agreement.cc cluster/announcements.cc cluster/index_agenda.cc
  cluster/orders.cc cluster/purge_agenda.cc cluster/schema.cc cluster/seeker.cc cluster/status.cc cluster/steward.cc cluster/witness.cc
  data/coordinator.cc data/executor.cc data/hints.cc data/job.cc data/replica.cc data/round.cc data/router.cc
  data/sibling_writer.cc
  index/builder.cc index/global_entry.cc index/index_check.cc index/poster.cc index/weeder.cc
  query/aggregator.cc query/backlog.cc query/choice.cc query/counter.cc query/route.cc query/scanner.cc
  query/searcher.cc query/sieve.cc
  sync/handover.cc sync/mover.cc sync/range_sync.cc sync/repair.cc sync/tour.cc
  upkeep/audits.cc upkeep/purger.cc upkeep/sweeper.cc)
target_link_libraries(gyre_node PUBLIC gyre_wire)

add_subdirectory(doors)
add_subdirectory(server)
