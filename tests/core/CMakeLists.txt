gyre_test(core SOURCES budget_test.cc codec_test.cc document_test.cc pieces_test.cc record_table_test.cc store_test.cc LIBRARIES gyre_sim)
