add_library(strobo_recording_maker STATIC recording_maker.cpp)
strobo_own_code(strobo_recording_maker)
target_compile_options(strobo_recording_maker PRIVATE -O0 -g1)
target_link_libraries(strobo_recording_maker PUBLIC strobo_profile strobo_test_support)

strobo_test(profile SOURCES annotations_test.cpp comparison_test.cpp profile_test.cpp property_test.cpp reader_test.cpp
                            windows_text_test.cpp
            LINKS strobo_recording_maker rapidcheck)
strobo_compile_together(profile_test)
strobo_fuzzer(reader SOURCES reader_fuzzer.cpp LINKS strobo_export)
