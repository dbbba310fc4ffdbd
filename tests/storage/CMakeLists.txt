gyre_test(storage
  SOURCES commit_log_test.cc disk_rig.cc file_disk_test.cc record_map_test.cc record_test.cc
  LIBRARIES gyre_files)
