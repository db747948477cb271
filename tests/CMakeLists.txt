# In the build for an old glibc the tests are programs for tests/package to run, with that glibc's loader.
if(STROBO_SYSROOT)
  set(CMAKE_EXE_LINKER_FLAGS -Wl,--build-id)
  add_link_options(LINKER:--dynamic-linker=${STROBO_SYSROOT}/lib64/ld-linux-x86-64.so.2
                   LINKER:--enable-new-dtags,-rpath,${STROBO_SYSROOT}/lib64,-rpath,${STROBO_SYSROOT}/../../lib
                   LINKER:--push-state,--no-as-needed,-lpthread,-ldl,-lrt,-lm,-lgcc_s,--pop-state)
  add_subdirectory(sampling)
  add_subdirectory(torture)
  return()
endif()

if(CMAKE_CROSSCOMPILING)
  # From Debian's sources, in one file.
  set(sources /usr/src/googletest)
  add_library(gtest_whole STATIC ${sources}/googletest/src/gtest-all.cc ${sources}/googlemock/src/gmock-all.cc
                                 ${sources}/googletest/src/gtest_main.cc)
  target_include_directories(gtest_whole SYSTEM PUBLIC ${sources}/googletest/include ${sources}/googlemock/include
                                                PRIVATE ${sources}/googletest ${sources}/googlemock)
  target_link_libraries(gtest_whole PUBLIC Threads::Threads)
  strobo_outside_process(gtest_whole)
  strobo_compile_together(gtest_whole)
  add_library(GTest::gmock ALIAS gtest_whole)
  add_library(GTest::gtest_main ALIAS gtest_whole)
else()
  find_package(GTest REQUIRED)
  if(STROBO_SYSTEM STREQUAL "linux")
    find_package(rapidcheck REQUIRED)
  endif()
endif()
include(GoogleTest)

# strobo_test(NAME SOURCES ... [LINKS ...]) makes the GoogleTest program NAME_test, whose tests carry the label NAME.
function(strobo_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINKS")
  add_executable(${name}_test ${arg_SOURCES})
  strobo_own_code(${name}_test)
  # Optimising GoogleTest's macros takes longer than running them. A test that needs optimised code asks for it.
  if(name MATCHES "^(profile|symbols|import|export|reading|session|cli)$")
    target_compile_options(${name}_test PRIVATE -O0 -g1)
  endif()
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name}_test PRIVATE ${arg_LINKS} GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES LABELS ${name} TIMEOUT 300 ENVIRONMENT "RC_PARAMS=seed=1")
endfunction()

# strobo_fuzzer(NAME SOURCES ... [LINKS ...]) makes the libFuzzer program fuzz/NAME when STROBO_FUZZ is on.
# Otherwise the sources are only compiled, so that they cannot rot.
function(strobo_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINKS")
  if(STROBO_FUZZ)
    add_executable(${name}_fuzzer ${arg_SOURCES})
    target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
    set_target_properties(${name}_fuzzer PROPERTIES OUTPUT_NAME ${name}
                                                    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzz)
    add_dependencies(fuzzers ${name}_fuzzer)
  else()
    add_library(${name}_fuzzer OBJECT ${arg_SOURCES})
  endif()
  strobo_own_code(${name}_fuzzer)
  target_include_directories(${name}_fuzzer PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name}_fuzzer PRIVATE ${arg_LINKS})
endfunction()
add_custom_target(fuzzers)

# Where machine_code.h is.
if(WIN32)
  set(strobo_machine_code ${CMAKE_CURRENT_SOURCE_DIR}/support/windows)
else()
  set(strobo_machine_code ${CMAKE_CURRENT_SOURCE_DIR}/support/${STROBO_PROCESSOR})
endif()

if(NOT STROBO_SYSTEM STREQUAL "linux")
  set(folders_windows cli/windows runtimes symbols/foreign unwind windows)
  foreach(folder support library ${folders_${STROBO_SYSTEM}})
    add_subdirectory(${folder})
  endforeach()
  return()
endif()

if(CMAKE_CROSSCOMPILING AND STROBO_SYSTEM STREQUAL "linux")
  foreach(folder support unwind platform agent guest library runtimes sampling torture)
    add_subdirectory(${folder})
  endforeach()
  return()
endif()

foreach(folder support format unwind platform recorder agent profile symbols import export reading session cli
               library library/units control viewers torture guest macos abi package)
  add_subdirectory(${folder})
endforeach()
# A sanitizer's runtime cannot be loaded into Lua, and has an allocator of its own.
if(NOT STROBO_SANITIZE)
  add_subdirectory(runtimes)
  add_subdirectory(sampling)
  add_subdirectory(docs)
endif()
