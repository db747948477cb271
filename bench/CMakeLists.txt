# The programs that are measured are built without frame pointers, whatever the build type.
function(bench_subject target)
  target_compile_options(${target} PRIVATE -O2 -g -fomit-frame-pointer)
  target_link_options(${target} PRIVATE -pthread)
  strobo_warnings(${target})
endfunction()

foreach(name truth pause startup deny_perf)
  add_executable(${name} ${name}.cpp)
  bench_subject(${name})
endforeach()

add_library(floor MODULE floor.cpp)
bench_subject(floor)

find_library(UNWIND_LIBRARY unwind REQUIRED)
add_executable(unwind_bench unwind_bench.cpp)
bench_subject(unwind_bench)
target_link_libraries(unwind_bench PRIVATE strobo_unwind ${UNWIND_LIBRARY})
