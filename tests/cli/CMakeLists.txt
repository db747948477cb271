add_executable(spinner spinner.cpp)
target_compile_options(spinner PRIVATE -O2 -g)
target_link_options(spinner PRIVATE LINKER:--build-id)
target_link_libraries(spinner PRIVATE Threads::Threads)

strobo_test(cli SOURCES annotations_test.cpp commands_test.cpp outputs_test.cpp real_recording_test.cpp units_test.cpp
            LINKS strobo_cli strobo_recording_maker)
strobo_compile_together(cli_test)
target_compile_definitions(cli_test PRIVATE SPINNER="$<TARGET_FILE:spinner>" FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}")
add_dependencies(cli_test spinner strobo strobo_agent)

add_executable(nested_commands nested_commands.cpp)
strobo_own_code(nested_commands)
target_compile_options(nested_commands PRIVATE -O0 -g0)
target_link_libraries(nested_commands PRIVATE strobo_manuals)
strobo_share(nested_share ${CMAKE_CURRENT_BINARY_DIR}/share nested_commands)

find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
set(classes fixtures_test.Fixtures man_test.ManPage completion_test.Bash completion_test.Zsh completion_test.Fish)
# A sanitizer's runtime must come before the agent.
if(NOT STROBO_SANITIZE)
  list(APPEND classes streams_test.Version streams_test.Colour streams_test.ClosedPipes)
endif()
foreach(class ${classes})
  add_test(NAME cli.${class} COMMAND Python3::Interpreter -m unittest -v tests.cli.${class}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(cli.${class} PROPERTIES LABELS cli TIMEOUT 300 SKIP_REGULAR_EXPRESSION "OK \\(skipped"
                       ENVIRONMENT "STROBO_BUILD=${PROJECT_BINARY_DIR};PROJECT_VERSION=${PROJECT_VERSION}")
endforeach()
add_dependencies(cli_test strobo_share nested_share)
