add_library(gyre_client client.cc connection.cc)
target_link_libraries(gyre_client PUBLIC gyre_wire PRIVATE Threads::Threads)
