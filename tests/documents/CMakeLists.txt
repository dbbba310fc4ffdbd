gyre_test(documents SOURCES commands_test.cc files_test.cc real_data_test.cc LIBRARIES gyre_harness)
