cmake_minimum_required(VERSION 3.25)
project(strobo VERSION 0.1.0 DESCRIPTION "A sampling profiler that lives inside the program it measures" LANGUAGES C CXX)

option(STROBO_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(STROBO_BENCH "Build the benchmark programs" OFF)
option(STROBO_FUZZ "Build the libFuzzer targets (needs Clang)" OFF)
option(STROBO_WERROR "Treat warnings as errors" OFF)
set(STROBO_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

include(cmake/Targets.cmake)

foreach(folder format unwind platform recorder library agent profile symbols import export reading session cli)
  add_subdirectory(src/${folder})
endforeach()

if(STROBO_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
if(STROBO_BENCH)
  add_subdirectory(bench)
endif()
