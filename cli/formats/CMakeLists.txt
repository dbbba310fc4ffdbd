find_library(LIBCSV csv REQUIRED)

# The files of `import` and `export`. Nothing here knows of a cluster.
add_library(gyre_formats
  cells.cc columns.cc input.cc json_records.cc json_splitter.cc layout.cc records.cc rows.cc seen_keys.cc sheet.cc)
target_link_libraries(gyre_formats
  PUBLIC gyre_present
  PRIVATE gyre_files ${LIBCSV} CapnProto::kj PkgConfig::xxhash simdjson::simdjson)
