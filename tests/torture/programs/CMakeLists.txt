# Ordinary programs, built as a distribution would build them and never with Strobo's sanitizers.
# Binding at start-up keeps the loader's large frames off the small stacks.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/torture)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/torture/plugins)
# A cross build runs on a machine that takes 4 ns for each instruction.
add_compile_definitions(_GNU_SOURCE STEPS_PER_US=$<IF:$<BOOL:${CMAKE_CROSSCOMPILING}>,80,700>)
include_directories(${STROBO_PROCESSOR})
add_compile_options(-O2 -g -fomit-frame-pointer -fno-optimize-sibling-calls -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)
add_link_options(-pthread LINKER:-z,now LINKER:--enable-new-dtags)

function(torture_target name)
  set_target_properties(torture_${name} PROPERTIES OUTPUT_NAME ${name})
  strobo_warnings(torture_${name})
  target_compile_options(torture_${name} PRIVATE -Wno-unused-parameter)
  add_dependencies(torture torture_${name})
endfunction()

function(torture_library name)
  add_library(torture_${name} MODULE ${ARGN})
  torture_target(${name})
endfunction()

function(torture_program name)
  add_executable(torture_${name} ${ARGN})
  target_link_libraries(torture_${name} PRIVATE torture_case m)
  set_target_properties(torture_${name} PROPERTIES BUILD_RPATH $ORIGIN/plugins)
  torture_target(${name})
endfunction()

add_library(torture_case OBJECT case.c)
torture_target(case)

foreach(name first second nested)
  torture_library(${name} plugin.c)
  target_compile_definitions(torture_${name} PRIVATE PLUGIN_WORK=work_in_${name})
endforeach()
set_target_properties(torture_nested PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/nested)
torture_library(host plugin_host.c)
set_target_properties(torture_host PROPERTIES BUILD_RPATH $ORIGIN/nested)
torture_library(preload preload.c)
if(NOT STROBO_SANITIZE)
  torture_library(library_host library_host.c)
  target_link_libraries(torture_library_host PRIVATE strobo::shared)
endif()

torture_program(calls calls.c interruptions.c)
torture_program(locks locks.cpp)
torture_program(processes processes.c exec.c privileges.c)
set(signal_cases_arm64 arm64/vectors.c)
torture_program(signals own_signals.c masks.c signal_stacks.c debugged.c ${signal_cases_${STROBO_PROCESSOR}})
torture_program(resources resources.c)

torture_program(stacks stacks.c ${STROBO_PROCESSOR}/assembly.S)
# A build for another system has neither library.
if(NOT STROBO_FOR_ANOTHER_SYSTEM)
  find_library(JEMALLOC_LIBRARY NAMES libjemalloc.so.2 REQUIRED)
  torture_program(locks_jemalloc locks.cpp)
  target_link_libraries(torture_locks_jemalloc PRIVATE ${JEMALLOC_LIBRARY})

  find_library(BOOST_CONTEXT_LIBRARY boost_context REQUIRED)
  target_sources(torture_stacks PRIVATE boost_fibers.cpp)
  target_link_libraries(torture_stacks PRIVATE ${BOOST_CONTEXT_LIBRARY})
endif()
torture_program(stacks_frame_pointers stacks.c ${STROBO_PROCESSOR}/assembly.S)
target_compile_options(torture_stacks_frame_pointers PRIVATE -fno-omit-frame-pointer)

torture_program(processes_asan asan.c)
target_compile_options(torture_processes_asan PRIVATE -fsanitize=address)
target_link_options(torture_processes_asan PRIVATE -fsanitize=address)

# Where one of these compilers is missing, the runner reports its case as skipped.
function(torture_foreign_program compiler source output)
  find_program(TORTURE_${compiler} ${compiler})
  if(TORTURE_${compiler} AND NOT STROBO_FOR_ANOTHER_SYSTEM)
    add_custom_command(OUTPUT ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${output} DEPENDS ${source} VERBATIM
                       WORKING_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
                       COMMAND ${CMAKE_COMMAND} -E env CGO_ENABLED=1 GOCACHE=${CMAKE_CURRENT_BINARY_DIR}/go-cache
                               ${TORTURE_${compiler}} ${ARGN} ${CMAKE_CURRENT_SOURCE_DIR}/${source})
    add_custom_target(torture_${compiler} DEPENDS ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${output})
    add_dependencies(torture torture_${compiler})
  endif()
endfunction()

file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
torture_foreign_program(rustc overflow.rs rust --edition 2021 -O -o rust)
torture_foreign_program(go cgo.go go build -o go)
torture_foreign_program(javac Overflow.java Overflow.class -d .)
