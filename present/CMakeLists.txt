add_library(gyre_present json.cc overview.cc)
target_link_libraries(gyre_present PUBLIC gyre_wire nlohmann_json::nlohmann_json PRIVATE CapnProto::kj)
