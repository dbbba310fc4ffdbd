add_library(gyre_storage
  disk.cc indexes.cc record.cc record_table.cc siblings.cc stamp.cc store.cc store_checkpoints.cc store_compaction.cc
  store_pieces.cc store_piles.cc store_reads.cc stored_summaries.cc summaries.cc write_buffer.cc)
target_link_libraries(gyre_storage PUBLIC gyre_document absl::btree PRIVATE absl::hash PkgConfig::xxhash)

add_subdirectory(files)
