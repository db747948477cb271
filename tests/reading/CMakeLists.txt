# The linker's map lists every file that it was given, which shows what strobo::profile needs.
set(map ${CMAKE_CURRENT_BINARY_DIR}/reading_test.map)
strobo_test(reading SOURCES reading_test.cpp LINKS strobo::profile strobo_recording_maker)
target_link_options(reading_test PRIVATE LINKER:-Map=${map})
target_compile_definitions(reading_test PRIVATE LINK_MAP="${map}")
