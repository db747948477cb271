find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

set(own_linux unmodified)
foreach(name features runtime traced ${own_${STROBO_SYSTEM}})
  add_executable(runtimes_${name} programs/${name}.cpp)
  set_target_properties(runtimes_${name} PROPERTIES OUTPUT_NAME ${name})
  target_compile_options(runtimes_${name} PRIVATE -O2 -g1 -fno-optimize-sibling-calls)
  target_link_libraries(runtimes_${name} PRIVATE strobo::shared Threads::Threads)
  target_include_directories(runtimes_${name} PRIVATE programs/${STROBO_SYSTEM} ${strobo_machine_code} .. ${PROJECT_SOURCE_DIR}/src)
  strobo_warnings(runtimes_${name})
endforeach()
target_compile_options(runtimes_traced PRIVATE -finstrument-functions -foptimize-sibling-calls)

# tests/windows runs them there.
if(WIN32)
  return()
endif()

add_executable(tiny_vm_asan ${PROJECT_SOURCE_DIR}/examples/tiny_vm.c)
target_compile_options(tiny_vm_asan PRIVATE -fsanitize=address)
target_link_libraries(tiny_vm_asan PRIVATE strobo::shared -fsanitize=address)

# Clang reports no exit for a function that an exception leaves.
find_program(CLANG NAMES clang++-19 clang++)
if(CLANG)
  add_custom_command(OUTPUT traced_by_clang DEPENDS programs/traced.cpp programs/subject.h strobo::shared
                     COMMAND ${CLANG} --target=${CMAKE_SYSTEM_PROCESSOR}-linux-gnu
                             -std=c++20 -O2 -finstrument-functions -I${PROJECT_SOURCE_DIR}/include
                             -I${CMAKE_CURRENT_SOURCE_DIR}/programs/linux
                             ${CMAKE_CURRENT_SOURCE_DIR}/programs/traced.cpp $<TARGET_FILE:strobo::shared>
                             -Wl,-rpath,$<TARGET_FILE_DIR:strobo::shared> -o traced_by_clang VERBATIM)
  add_custom_target(runtimes_traced_by_clang ALL DEPENDS traced_by_clang)
endif()

foreach(class api_test.GeneratedCode api_test.Fibers api_test.TinyMachine features_test.Allocations
              features_test.Files features_test.Gauges lua_test.Sampling lua_test.Tracing lua_test.Interface
              tracing_test.UnderRecord tracing_test.ByTheLibrary unmodified_test.Lists unmodified_test.Node
              unmodified_test.Java unmodified_test.Python unmodified_test.Chromium)
  add_test(NAME runtimes.${class} COMMAND Python3::Interpreter -m unittest -v tests.runtimes.${class}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(runtimes.${class} PROPERTIES LABELS runtimes TIMEOUT 300 ENVIRONMENT STROBO_BUILD=${PROJECT_BINARY_DIR}
                                                    SKIP_REGULAR_EXPRESSION "OK \\(skipped")
endforeach()
