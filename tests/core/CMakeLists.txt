gyre_test(core SOURCES codec_test.cc resp_test.cc store_test.cc LIBRARIES gyre_doors gyre_sim)
