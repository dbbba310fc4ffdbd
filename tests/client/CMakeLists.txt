gyre_test(limits SOURCES crowd_test.cc limits_test.cc network_test.cc LIBRARIES gyre_harness gyre_server)
