# A sanitizer's runtime intercepts the same calls as libfaketime, and must be loaded first.
if(NOT GYRE_SANITIZE)
  gyre_test(faults SOURCES clients.cc clocks.cc fault_test.cc namespaces.cc nemesis.cc proxies.cc
    LIBRARIES gyre_checker gyre_harness)
  target_compile_definitions(faults_test PRIVATE GYRE_SKIPPED=77)
  add_test(NAME namespaces COMMAND faults_test --no-skip --test-case=*namespaces*)
  set_tests_properties(namespaces PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT FAULTS_FOR=5s)
endif()
