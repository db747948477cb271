strobo_test(library_units SOURCES schedule_test.cpp store_test.cpp values_test.cpp
            LINKS strobo_library strobo_profile strobo_test_support)
target_sources(library_units_test PRIVATE ${PROJECT_SOURCE_DIR}/src/library/standalone.cpp)
