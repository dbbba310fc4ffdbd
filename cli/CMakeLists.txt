find_package(CLI11 REQUIRED)
find_package(tomlplusplus REQUIRED)

add_subdirectory(formats)

# All but the command line itself, so that tests can link it.
add_library(gyre_cli
  audit.cc cluster_commands.cc data_commands.cc file_commands.cc follower.cc node_config.cc output.cc
  progress.cc query_commands.cc reports.cc session.cc table_commands.cc values.cc
  demo/child.cc demo/demo.cc demo/fleet.cc demo/port.cc demo/stage.cc demo/workload.cc
  view/canvas.cc view/draw.cc view/draw_peers.cc view/draw_ring.cc view/live_view.cc view/observer.cc
  view/scene.cc view/terminal.cc view/watch.cc)
target_link_libraries(gyre_cli
  PUBLIC gyre_client gyre_formats gyre_present CapnProto::kj Threads::Threads
  PRIVATE tomlplusplus::tomlplusplus)

add_executable(gyre main.cc
  grammar/cluster.cc grammar/files.cc grammar/grammar.cc grammar/queries.cc grammar/records.cc grammar/tables.cc)
target_link_libraries(gyre PRIVATE gyre_cli gyre_server CLI11::CLI11)
