find_package(OpenSSL 3 REQUIRED)

add_library(gyre_security channel.cc keygen.cc pem.cc secrets.cc tls.cc token.cc)
target_link_libraries(gyre_security PUBLIC gyre_base PRIVATE OpenSSL::SSL)
