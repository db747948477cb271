# The program that these tests record. It is never sanitized.
add_executable(record_subject subject.cpp)
strobo_warnings(record_subject)
target_compile_options(record_subject PRIVATE -O2 -g -fno-optimize-sibling-calls)

add_executable(record_subject_static static_subject.c)
target_link_options(record_subject_static PRIVATE -static)

strobo_test(session SOURCES definitions_test.cpp record_test.cpp time_split_test.cpp
            LINKS strobo_session strobo_test_support)
target_compile_definitions(session_test PRIVATE SUBJECT="$<TARGET_FILE:record_subject>"
                                                STATIC_SUBJECT="$<TARGET_FILE:record_subject_static>")
add_dependencies(session_test strobo record_subject record_subject_static)
