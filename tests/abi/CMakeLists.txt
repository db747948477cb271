find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

set(variables STROBO_BUILD=${PROJECT_BINARY_DIR} CC=${CMAKE_C_COMPILER} PROCESSOR=${STROBO_PROCESSOR})
foreach(test Symbols.test_library Symbols.test_reading_library Symbols.test_agent Layouts)
  add_test(NAME abi.${test} COMMAND Python3::Interpreter -m unittest -v tests.abi.abi_test.${test}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(abi.${test} PROPERTIES LABELS abi TIMEOUT 300 ENVIRONMENT "${variables}"
                                              SKIP_REGULAR_EXPRESSION "OK \\(skipped")
endforeach()
