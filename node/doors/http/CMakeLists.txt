pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)

# The dashboard and the API's description become part of the program, as rows of a table in pages.cc.
set(type_of.css "text/css; charset=utf-8")
set(type_of.html "text/html; charset=utf-8")
set(type_of.js "text/javascript; charset=utf-8")
set(type_of.json "application/json")
set(type_of.svg "image/svg+xml")
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} openapi.json dashboard/*.*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
foreach(name IN LISTS files)
  file(READ ${name} text)
  cmake_path(GET name EXTENSION LAST_ONLY extension)
  string(APPEND rows "{\"${name}\", \"${type_of${extension}}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(CONFIGURE OUTPUT generated/files.inc CONTENT "@rows@" @ONLY)

add_library(gyre_http
  batches.cc cluster.cc door.cc exchange.cc guard.cc keys.cc metrics.cc pages.cc queries.cc reader.cc responder.cc
  routes.cc target.cc window.cc)
target_include_directories(gyre_http PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(gyre_http PUBLIC gyre_doors PRIVATE gyre_present CapnProto::kj PkgConfig::prometheus)
