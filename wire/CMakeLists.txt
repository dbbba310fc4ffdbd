set(CAPNPC_SRC_PREFIX ${PROJECT_SOURCE_DIR})
set(CAPNPC_OUTPUT_DIR ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${CAPNPC_OUTPUT_DIR})
capnp_generate_cpp(schema_sources schema_headers client.capnp orders.capnp peer.capnp query.capnp state.capnp update.capnp)

add_library(gyre_wire
  client_codec.cc coding.cc layout_codec.cc order_codec.cc peer_codec.cc query_codec.cc report_codec.cc
  request.cc schemas.cc
  state_codec.cc update_codec.cc
  ${schema_headers})
target_include_directories(gyre_wire SYSTEM PRIVATE ${CAPNPC_OUTPUT_DIR})
target_link_libraries(gyre_wire PUBLIC gyre_storage gyre_gossip PRIVATE CapnProto::capnp)
