add_executable(game game.cpp)
target_link_libraries(game PRIVATE strobo::shared Threads::Threads)
target_compile_options(game PRIVATE -O2 -g -fno-optimize-sibling-calls)
strobo_warnings(game)
strobo_sanitize(game)

add_executable(lossy_recording lossy_recording.cpp)
strobo_own_code(lossy_recording)
target_link_libraries(lossy_recording PRIVATE strobo_recording_maker)

set(names firefox devtools art pprof perfetto speedscope svg page diff_page)
if(NOT STROBO_SANITIZE)
  list(APPEND names control_page)
endif()
foreach(name IN LISTS names)
  add_test(NAME viewers.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${name}_test.js
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(viewers.${name} PROPERTIES LABELS viewers TIMEOUT 300 SKIP_RETURN_CODE 77
                                                  ENVIRONMENT STROBO_BUILD=${PROJECT_BINARY_DIR})
endforeach()
