gyre_test(security
  SOURCES credentials_test.cc log_test.cc roles_test.cc stopping_test.cc versions_test.cc
  LIBRARIES gyre_harness gyre_node gyre_server)
