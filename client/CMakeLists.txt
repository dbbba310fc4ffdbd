add_library(gyre_client client.cc dispatcher.cc engine.cc guide.cc line.cc series.cc)
target_link_libraries(gyre_client PUBLIC gyre_wire absl::any_invocable absl::function_ref Threads::Threads gyre_security)
