add_library(gyre_doors native.cc session.cc redis/resp.cc)
target_link_libraries(gyre_doors PUBLIC gyre_node)

add_subdirectory(http)
