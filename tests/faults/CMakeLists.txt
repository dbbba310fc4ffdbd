# A sanitizer's runtime intercepts the same calls as libfaketime, and must be loaded first.
if(NOT GYRE_SANITIZE)
  gyre_test(faults SOURCES clients.cc clocks.cc fault_test.cc nemesis.cc LIBRARIES gyre_checker gyre_harness)
endif()
