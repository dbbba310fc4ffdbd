gyre_test(resp SOURCES resp_test.cc update_test.cc LIBRARIES gyre_doors gyre_sim)
