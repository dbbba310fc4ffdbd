add_library(gyre_checker checker.cc ledger.cc)
target_link_libraries(gyre_checker PUBLIC gyre_wire)

add_library(gyre_sim catalog.cc cluster.cc machine.cc memory_disk.cc network.cc operator.cc storm.cc workload.cc)
target_link_libraries(gyre_sim PUBLIC gyre_checker gyre_node)

gyre_test(scenario
  SOURCES atomic_test.cc batch_test.cc checker_test.cc data_test.cc deletion_test.cc healing_test.cc heat_test.cc losses_test.cc
          membership_test.cc moves_test.cc rolling_test.cc scale_test.cc script.cc
  LIBRARIES gyre_sim)

gyre_test(query SOURCES model.cc partition_test.cc query_test.cc router_test.cc script.cc LIBRARIES gyre_sim)

add_library(simulate_main OBJECT simulate.cc)
target_link_libraries(simulate_main PUBLIC gyre_sim)
add_executable(simulate)
target_link_libraries(simulate PRIVATE simulate_main)

set(GYRE_SEEDS 300 CACHE STRING "How many seeds of the simulator CTest runs")
add_test(NAME simulator COMMAND simulate 1 ${GYRE_SEEDS})
# Seeds that have failed before.
foreach(seed 213 439 535 1050 1572 1577 1823 1870 2189 2398 22573)
  add_test(NAME seed_${seed} COMMAND simulate ${seed} ${seed})
endforeach()

# Shows that the checker can fail. It builds the simulator with one rule taken out of a copy of `source`,
# and passes only if some seed then has a history that is not linearizable, or a query with a wrong answer.
# The search begins at the seed `first`, which only saves time.
function(gyre_mutant name first source rule replacement)
  set(original ${PROJECT_SOURCE_DIR}/${source})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${original})
  # The mutant replaces that file's object when linking, so it must have one of its own.
  set_source_files_properties(${original} TARGET_DIRECTORY gyre_node PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  file(READ ${original} text)
  string(REPLACE "${rule}" "${replacement}" mutated "${text}")
  if(mutated STREQUAL text)
    message(FATAL_ERROR "${source} no longer has the code that the mutant ${name} takes out: ${rule}")
  endif()
  file(GENERATE OUTPUT ${name}.cc CONTENT "${mutated}")
  add_executable(${name} ${CMAKE_CURRENT_BINARY_DIR}/${name}.cc)
  target_compile_options(${name} PRIVATE -Wno-unused-parameter)
  target_link_libraries(${name} PRIVATE simulate_main)
  add_test(NAME ${name} COMMAND ${name} ${first} 5000)
  set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION "is not linearizable|failed: a query")
endfunction()

if(NOT GYRE_SANITIZE)
  gyre_mutant(without_first_round 1 node/data/coordinator.cc "Stamp newest = std::max(batch.highest, errand.record.stamp())" "Stamp newest{}")
  gyre_mutant(without_write_back 312 node/data/coordinator.cc "batch.round.enough(holders)" "true")
  gyre_mutant(without_second_look 1 node/query/scanner.cc "walk.consistency == Consistency::one" "true")
  gyre_mutant(without_epoch_check 352 node/data/replica.cc "ticket.epoch == context_.view.epoch()" "true")
  gyre_mutant(without_last_batches 1 node/atomic/transactor.cc "own->id == batch.id" "false")
  gyre_mutant(without_purge_evidence 1 node/cluster/purge_agenda.cc "purge_laggards(context_).empty()" "true")
endif()
