add_executable(spinner spinner.cpp)
target_compile_options(spinner PRIVATE -O2 -g)
target_link_options(spinner PRIVATE LINKER:--build-id)
target_link_libraries(spinner PRIVATE Threads::Threads)

strobo_test(cli SOURCES annotations_test.cpp commands_test.cpp outputs_test.cpp real_recording_test.cpp units_test.cpp
            LINKS strobo_cli strobo_recording_maker)
strobo_compile_together(cli_test)
target_compile_definitions(cli_test PRIVATE SPINNER="$<TARGET_FILE:spinner>" FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}")
add_dependencies(cli_test spinner strobo strobo_agent)
