add_library(gyre_storage indexes.cc pieces.cc record.cc siblings.cc stamp.cc store.cc summaries.cc write_buffer.cc)
target_link_libraries(gyre_storage PUBLIC gyre_document absl::btree PRIVATE PkgConfig::xxhash)

add_subdirectory(files)
