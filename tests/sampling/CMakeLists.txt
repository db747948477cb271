find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-O2 -g1 -fno-optimize-sibling-calls)

function(sampling_host target kind)
  add_executable(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE strobo::${kind})
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE C)
  if(kind STREQUAL "static" AND STROBO_LIBC STREQUAL "musl")
    target_link_options(${target} PRIVATE -static)
  endif()
endfunction()

add_library(sampling_plugin MODULE plugin.c)
foreach(kind shared static)
  sampling_host(sampling_${kind} ${kind} subject.c)
  strobo_warnings(sampling_${kind})
  target_compile_definitions(sampling_${kind} PRIVATE PLUGIN="$<TARGET_FILE:sampling_plugin>")
  add_dependencies(sampling_${kind} sampling_plugin)
endforeach()
set(classes sampling.sampling_test.Shared sampling.sampling_test.WithTheLoader)

# With musl this is the only folder of tests, and a `strobo` from another build reads the recordings.
if(STROBO_LIBC STREQUAL "musl")
  set(STROBO_NATIVE ${PROJECT_SOURCE_DIR}/build/bin/strobo CACHE FILEPATH "A strobo that runs on this machine")
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  file(CREATE_LINK ${STROBO_NATIVE} ${PROJECT_BINARY_DIR}/bin/strobo SYMBOLIC)

  set(subject ../library/programs/subject.c ../library/programs/annotated.c)
  foreach(kind shared static)
    sampling_host(subject_${kind} ${kind} ${subject})
    set_target_properties(subject_${kind} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/library)
  endforeach()
  add_library(subject MODULE ${subject})
  target_link_libraries(subject PRIVATE strobo::shared)
  add_executable(loader ../library/programs/loader.c)
  list(APPEND classes sampling.sampling_test.Static sampling.sampling_test.Musl library.hosting_test.Signals
                      library.hosting_test.Endings library.variables_test.Variables)
endif()

foreach(class IN LISTS classes)
  add_test(NAME ${class} COMMAND ${Python3_EXECUTABLE} -m unittest -v tests.${class}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${class} PROPERTIES LABELS sampling TIMEOUT 300 ENVIRONMENT STROBO_BUILD=${PROJECT_BINARY_DIR})
endforeach()
