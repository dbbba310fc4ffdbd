file(GLOB sources CONFIGURE_DEPENDS *.cc atomic/*.cc cluster/*.cc data/*.cc index/*.cc query/*.cc sync/*.cc upkeep/*.cc)
add_library(gyre_node ${sources})
target_link_libraries(gyre_node PUBLIC gyre_wire)

add_subdirectory(doors)
add_subdirectory(server)
