gyre_test(core SOURCES codec_test.cc document_test.cc store_test.cc LIBRARIES gyre_sim)
