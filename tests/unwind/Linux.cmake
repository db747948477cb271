# The tests that walk ELF code as it runs.

set(x86_64_tests x86_64/parsers_test.cpp x86_64/pe_test.cpp x86_64/transfer.cpp)
strobo_test(unwind LINKS strobo_unwind_others
            SOURCES formats_test.cpp image.cpp single_step_test.cpp walker_test.cpp ${${STROBO_PROCESSOR}_tests} ${STROBO_PROCESSOR}/assembly.cpp
                    ${STROBO_PROCESSOR}/single_stepping.cpp ${STROBO_PROCESSOR}/walker_test.cpp)

if(CMAKE_CROSSCOMPILING)
  # An emulator is slow.
  target_compile_definitions(unwind_test PRIVATE STROBO_WALKS=20000)
  target_compile_options(unwind_test PRIVATE -O1 -g0 -Wno-shadow)
  strobo_compile_together(unwind_test)
else()
  find_package(Boost REQUIRED COMPONENTS context)
  target_link_libraries(unwind_test PRIVATE Boost::context)
  target_compile_definitions(unwind_test PRIVATE STROBO_WALKS=150000 STROBO_HAS_BOOST_CONTEXT)
endif()

set(workloads)
set(workload_options -fno-exceptions -fno-rtti -fvisibility-inlines-hidden -g0)
if(STROBO_PROCESSOR STREQUAL arm64)
  list(APPEND workload_options -mbranch-protection=none)
endif()

# One build of the code that the tests walk. The tests of a linker that is not installed are skipped.
function(unwind_workload build linker)
  set(workloads ${workloads} \"${build}\" PARENT_SCOPE)
  find_program(STROBO_LD_${linker} NAMES ld.${linker} PATHS /usr/lib/llvm-19/bin)
  if(NOT STROBO_LD_${linker})
    return()
  endif()
  add_library(workload_${build} MODULE workload.cpp)
  strobo_warnings(workload_${build})
  target_compile_options(workload_${build} PRIVATE ${workload_options} ${ARGN})
  target_link_options(workload_${build} PRIVATE -fuse-ld=${linker} LINKER:-z,lazy)
  # A cross compiler knows where its own linkers are.
  if(NOT CMAKE_CROSSCOMPILING)
    cmake_path(GET STROBO_LD_${linker} PARENT_PATH folder)
    target_link_options(workload_${build} PRIVATE -B${folder})
  endif()
  add_dependencies(unwind_test workload_${build})
endfunction()

# The same by Clang and lld, whose frames on arm64 are laid out unlike GCC's.
function(clang_workload build)
  set(workloads ${workloads} \"${build}\" PARENT_SCOPE)
  if(NOT STROBO_CLANG OR NOT STROBO_LLD)
    return()
  endif()
  add_custom_command(OUTPUT libworkload_${build}.so DEPENDS workload.cpp
                     COMMAND ${STROBO_CLANG} --target=aarch64-linux-gnu -std=c++20 -shared -fPIC --ld-path=${STROBO_LLD}
                             ${workload_options} ${ARGN} ${CMAKE_CURRENT_SOURCE_DIR}/workload.cpp -o libworkload_${build}.so)
  target_sources(unwind_test PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/libworkload_${build}.so)
endfunction()

set(no_tables -fno-asynchronous-unwind-tables -fno-unwind-tables -fno-omit-frame-pointer)
unwind_workload(o0 bfd -O0)
unwind_workload(o2 bfd -O2 -fomit-frame-pointer)
unwind_workload(no_tables_o0 bfd -O0 ${no_tables})
if(STROBO_PROCESSOR STREQUAL x86_64)
  unwind_workload(gold gold -O2 -fno-omit-frame-pointer -fstack-clash-protection)
  unwind_workload(lld lld -Os)
  unwind_workload(mold mold -O3 -fcf-protection)
  unwind_workload(no_tables_o2 bfd -O2 ${no_tables})
else()
  find_program(STROBO_LLD NAMES ld.lld PATHS /usr/lib/llvm-19/bin)
  unwind_workload(gold gold -O2 -fstack-clash-protection -mbranch-protection=standard)
  unwind_workload(b_key bfd -Os -fomit-frame-pointer -mbranch-protection=pac-ret+leaf+b-key)
  unwind_workload(no_tables_o2 bfd -O2 ${no_tables} -mbranch-protection=standard)
  clang_workload(clang -O2 -mbranch-protection=standard)
  # Its tables hold only at calls, as do all of Clang's before version 15.
  clang_workload(loose_tables -O2 -fomit-frame-pointer -fno-asynchronous-unwind-tables -funwind-tables)
endif()

list(JOIN workloads , workloads)
target_compile_definitions(unwind_test PRIVATE STROBO_WORKLOAD_DIR="${CMAKE_CURRENT_BINARY_DIR}"
                                               STROBO_WORKLOADS=${workloads})
