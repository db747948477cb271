add_executable(windows_subject programs/subject.cpp)
set_target_properties(windows_subject PROPERTIES OUTPUT_NAME subject)
target_link_options(windows_subject PRIVATE -municode)
set(programs windows_subject)

foreach(order first second)
  add_library(${order}_plugin MODULE programs/plugin.cpp)
  target_compile_definitions(${order}_plugin PRIVATE NAME=${order}_work CALLER=${order}_caller)
  target_link_options(${order}_plugin PRIVATE LINKER:--build-id,--image-base=0x50000000,--disable-dynamicbase)
  list(APPEND programs ${order}_plugin)
endforeach()
add_library(late_plugin MODULE programs/late_plugin.cpp)
target_link_libraries(late_plugin PRIVATE strobo::shared)
list(APPEND programs late_plugin)

foreach(kind shared static)
  add_executable(annotated_${kind} programs/annotated_main.c ../library/programs/annotated.c)
  target_link_libraries(annotated_${kind} PRIVATE strobo::${kind})
  list(APPEND programs annotated_${kind})
endforeach()

foreach(target IN LISTS programs)
  strobo_own_code(${target})
  target_include_directories(${target} PRIVATE ..)
  target_compile_options(${target} PRIVATE -O1 -g1 -fno-optimize-sibling-calls)
  set_target_properties(${target} PROPERTIES PREFIX "")
endforeach()

# The tests in Python run on the machine that builds, and reach each program through a script of its name.
if(NOT CMAKE_CROSSCOMPILING)
  return()
endif()
list(JOIN CMAKE_CROSSCOMPILING_EMULATOR "' '" wine)
foreach(target strobo windows_subject annotated_shared annotated_static runtimes_features runtimes_runtime
               runtimes_traced example_tiny_vm example_plain example_frame_loop example_thread_pool)
  file(GENERATE OUTPUT $<TARGET_FILE_DIR:${target}>/$<TARGET_FILE_BASE_NAME:${target}>
       CONTENT "#!/bin/sh\nexec '${wine}' '$<TARGET_FILE:${target}>' \"$@\"\n"
       FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
endforeach()

find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
# windows_test(NAME TEST...) runs these of tests/, in Python's notation.
function(windows_test name)
  list(TRANSFORM ARGN PREPEND tests.)
  # By its path: CMake would hand a target to Wine, which starts a Linux program and reports success at once.
  add_test(NAME windows.${name} COMMAND ${Python3_EXECUTABLE} -m unittest -v ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(windows.${name} PROPERTIES LABELS windows TIMEOUT 400 ENVIRONMENT STROBO_BUILD=${PROJECT_BINARY_DIR})
endfunction()

foreach(class record_test.Stress record_test.Truth record_test.WholeStacks record_test.Commands record_test.Termination
              record_test.Exit control_test.Control features_test.Counters features_test.Files linking_test.Linking linking_test.Msvc
              safety_test.WhileSuspended)
  windows_test(${class} windows.${class})
endforeach()
set_tests_properties(windows.record_test.Stress PROPERTIES COST 1000)

# Those of Linux's that hold here as they are.
windows_test(generated_code runtimes.api_test.GeneratedCode runtimes.api_test.Fibers)
windows_test(interpreter runtimes.api_test.TinyMachine.test_interpreted_compiled_and_native_frames_are_in_their_true_order
                         runtimes.api_test.TinyMachine.test_its_trace_has_its_own_counts
                         runtimes.features_test.Allocations.test_a_runtime_reports_its_own_heap)
windows_test(tracing runtimes.tracing_test.UnderRecord.test_counts_and_stacks_are_exact_through_exceptions_and_longjmp
                     runtimes.tracing_test.UnderRecord.test_each_clock_has_its_metrics
                     runtimes.tracing_test.UnderRecord.test_a_full_buffer_stops_the_trace_and_says_so
                     runtimes.tracing_test.ByTheLibrary)
windows_test(examples library.examples_test.Examples.test_plain library.examples_test.Examples.test_frame_loop
                      library.examples_test.Examples.test_thread_pool)
