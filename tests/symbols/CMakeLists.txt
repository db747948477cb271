add_library(strobo_test_subject STATIC subject.cpp)
strobo_own_code(strobo_test_subject)
target_compile_options(strobo_test_subject PRIVATE -O0 -g1)
target_compile_definitions(strobo_test_subject PRIVATE SUBJECT_DIR="${CMAKE_CURRENT_SOURCE_DIR}/programs")
target_link_libraries(strobo_test_subject PUBLIC strobo_symbols strobo_test_support)

strobo_test(symbols SOURCES code_lists_test.cpp library_test.cpp sections_test.cpp symbols_test.cpp
            LINKS strobo::symbols strobo_recording_maker strobo_test_subject)
strobo_compile_together(symbols_test)
add_dependencies(symbols_test strobo)
strobo_fuzzer(code_lists SOURCES code_lists_fuzzer.cpp LINKS strobo_symbols)
add_subdirectory(foreign)
