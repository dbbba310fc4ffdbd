add_library(gyre_present
  atlas.cc entry_json.cc json.cc outlook.cc overview.cc regions.cc spelling.cc statistics.cc)
target_link_libraries(gyre_present
  PUBLIC gyre_wire nlohmann_json::nlohmann_json
  PRIVATE absl::strings absl::time CapnProto::kj simdjson::simdjson)
