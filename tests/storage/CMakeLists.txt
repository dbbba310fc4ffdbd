gyre_test(storage
  SOURCES commit_log_test.cc compaction_test.cc damage_test.cc disk_rig.cc file_disk_test.cc
          interposer.cc pacer_test.cc power_loss_test.cc record_map_test.cc record_test.cc store_rig.cc volatile_disk.cc
  LIBRARIES gyre_files PkgConfig::xxhash ${CMAKE_DL_LIBS})
