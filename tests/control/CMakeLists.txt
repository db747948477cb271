find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

strobo_fuzzer(protocol SOURCES protocol_fuzzer.cpp LINKS strobo_library)

# A sanitizer's runtime has threads of its own, and must come before the agent.
if(STROBO_SANITIZE)
  return()
endif()

foreach(kind plain linked traced)
  add_executable(service_${kind} service.c)
  target_compile_options(service_${kind} PRIVATE -O2 -g1 -fno-optimize-sibling-calls)
  target_link_libraries(service_${kind} PRIVATE Threads::Threads)
  strobo_warnings(service_${kind})
endforeach()
target_compile_definitions(service_linked PRIVATE LINKED)
target_link_libraries(service_linked PRIVATE strobo::shared)
target_compile_options(service_traced PRIVATE -finstrument-functions)

foreach(class commands_test.OptingIn commands_test.Ctl commands_test.RecordByPid commands_test.Rotation commands_test.Top
              safety_test.Callers safety_test.TheProgram safety_test.Sidecar serve_test.Collectors serve_test.Access)
  add_test(NAME control.${class} COMMAND Python3::Interpreter -m unittest -v tests.control.${class}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(control.${class} PROPERTIES LABELS control TIMEOUT 300 ENVIRONMENT STROBO_BUILD=${PROJECT_BINARY_DIR}
                                                   SKIP_REGULAR_EXPRESSION "OK \\(skipped")
endforeach()
