add_library(gyre_doors gate.cc native.cc session.cc
  redis/commands.cc redis/courtesies.cc redis/glob.cc redis/reader.cc redis/resp.cc redis/results.cc
  redis/transaction.cc redis/walk.cc redis/writer.cc)
target_link_libraries(gyre_doors PUBLIC gyre_node PRIVATE gyre_security)

add_subdirectory(http)
