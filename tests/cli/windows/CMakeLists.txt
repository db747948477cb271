# What differs for the commands on Windows, and those of the other folders' tests that use zlib, zstd and files.
strobo_test(commands
            SOURCES commands_test.cpp platform_test.cpp ../../export/export_test.cpp ../../import/import_test.cpp
                    ../../profile/reader_test.cpp ../../profile/recording_maker.cpp ../../profile/windows_text_test.cpp
            LINKS strobo_export strobo_import strobo_manifest strobo_platform_host strobo_test_support)
strobo_outside_process(commands_test)
strobo_compile_together(commands_test)
set_source_files_properties(platform_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_dependencies(commands_test strobo)
