add_library(gyre_files
  commit_log.cc database.cc file.cc file_disk.cc finder.cc inspector.cc map_copy.cc map_file.cc meta_pages.cc
  page_reader.cc record_map.cc seal.cc segment.cc trie.cc worker.cc)
target_link_libraries(gyre_files PUBLIC gyre_storage PRIVATE PkgConfig::lmdb PkgConfig::xxhash Threads::Threads)
