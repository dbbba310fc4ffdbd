add_library(gyre_document document.cc indexing.cc term.cc totals.cc where.cc)
target_link_libraries(gyre_document PUBLIC gyre_ring absl::int128 PRIVATE simdjson::simdjson)
