add_library(gyre_http INTERFACE)
