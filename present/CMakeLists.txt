add_library(gyre_present entry_json.cc json.cc overview.cc spelling.cc statistics.cc)
target_link_libraries(gyre_present
  PUBLIC gyre_wire nlohmann_json::nlohmann_json
  PRIVATE absl::strings absl::time CapnProto::kj simdjson::simdjson)
