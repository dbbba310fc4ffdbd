gyre_test(http SOURCES door_test.cc streams_test.cc traffic_test.cc LIBRARIES gyre_http nlohmann_json::nlohmann_json)

# Real peers, with Node.js, curl, promtool and Chromium as their clients. setup.sh installs those.
foreach(name api dashboard)
  add_test(NAME http_${name} COMMAND node ${CMAKE_CURRENT_SOURCE_DIR}/${name}.test.js)
  set_tests_properties(http_${name} PROPERTIES ENVIRONMENT "GYRE_PROGRAM=$<TARGET_FILE:gyre>")
endforeach()
