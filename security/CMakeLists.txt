find_package(OpenSSL 3 REQUIRED)

add_library(gyre_security token.cc)
target_link_libraries(gyre_security PUBLIC gyre_base PRIVATE OpenSSL::SSL)
