add_library(gyre_server
  data_directory.cc governor.cc greeter.cc limits.cc links.cc log.cc network.cc server.cc socket.cc)
target_link_libraries(gyre_server PUBLIC gyre_ring PRIVATE gyre_doors gyre_http gyre_files gyre_present gyre_security spdlog::spdlog Threads::Threads)

# A peer frees its records in no order, which glibc's allocator handles slowly. Sanitizers bring their own.
if(NOT GYRE_SANITIZE)
  pkg_check_modules(jemalloc REQUIRED IMPORTED_TARGET jemalloc)
  target_link_libraries(gyre_server PRIVATE PkgConfig::jemalloc)
  target_compile_definitions(gyre_server PUBLIC GYRE_JEMALLOC)
endif()
