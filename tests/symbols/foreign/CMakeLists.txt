# The subjects are made by the tools of the machine that builds, so these tests also run under Wine.
set(subjects ${CMAKE_CURRENT_BINARY_DIR}/subjects)
add_custom_command(OUTPUT ${subjects}/done COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/build.py ${subjects}
                   DEPENDS build.py programs/outside.c programs/subject.cpp VERBATIM)

strobo_test(foreign SOURCES foreign.cpp foreign_test.cpp ${subjects}/done
            LINKS strobo_symbols strobo_test_support strobo_manifest)
target_compile_options(foreign_test PRIVATE -O0)
strobo_outside_process(foreign_test)
strobo_compile_together(foreign_test)
target_compile_definitions(foreign_test PRIVATE FOREIGN_DIR="${subjects}")
strobo_fuzzer(foreign SOURCES foreign_fuzzer.cpp LINKS strobo_symbols)
