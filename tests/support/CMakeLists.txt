add_library(strobo_test_support STATIC files.cpp json.cpp ${STROBO_FAMILY}/process.cpp strobo.cpp)
strobo_own_code(strobo_test_support)
strobo_outside_process(strobo_test_support)
strobo_compile_together(strobo_test_support)
target_link_libraries(strobo_test_support PRIVATE strobo_rapidjson)
target_include_directories(strobo_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests ${strobo_machine_code})
target_include_directories(strobo_test_support PRIVATE ${STROBO_SYSTEM})
target_compile_definitions(strobo_test_support PRIVATE STROBO_BUILD_DIR="${PROJECT_BINARY_DIR}"
                                                       STROBO_PROGRAM_SUFFIX="${CMAKE_EXECUTABLE_SUFFIX}")

if(STROBO_SYSTEM STREQUAL "linux")
  strobo_test(support SOURCES support_test.cpp LINKS strobo_test_support)
endif()
