find_package(OpenSSL 3 REQUIRED)

gyre_test(security
  SOURCES channel_test.cc credentials_test.cc log_test.cc roles_test.cc stopping_test.cc versions_test.cc
  LIBRARIES gyre_harness gyre_node gyre_server OpenSSL::SSL)
