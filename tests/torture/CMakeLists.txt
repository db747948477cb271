enable_language(ASM)
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

add_custom_target(torture ALL)
add_subdirectory(programs)
if(CMAKE_CROSSCOMPILING)
  return() # cross/arm64.sh runs the cases.
endif()

configure_file(register_cases.cmake.in register_cases.cmake @ONLY)
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_BINARY_DIR}/register_cases.cmake)

add_test(NAME torture_expectations COMMAND Python3::Interpreter -m unittest tests.torture.expectations_test
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(torture_expectations PROPERTIES LABELS torture)
