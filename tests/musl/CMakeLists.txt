# The tests for a build with musl, which has no `strobo` of its own: STROBO_NATIVE reads the recordings.
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
set(STROBO_NATIVE ${PROJECT_SOURCE_DIR}/build/bin/strobo CACHE FILEPATH "A strobo that runs on this machine")
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
file(CREATE_LINK ${STROBO_NATIVE} ${PROJECT_BINARY_DIR}/bin/strobo SYMBOLIC)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-O2 -g1 -fno-optimize-sibling-calls -Wall)

add_library(musl_plugin MODULE plugin.c)
set(library ${PROJECT_SOURCE_DIR}/tests/library/programs)
foreach(kind shared static)
  add_executable(musl_${kind} subject.c)
  target_compile_definitions(musl_${kind} PRIVATE PLUGIN="$<TARGET_FILE:musl_plugin>")
  add_executable(subject_${kind} ${library}/subject.c ${library}/annotated.c)
  set_target_properties(subject_${kind} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/library)
  foreach(target musl_${kind} subject_${kind})
    target_link_libraries(${target} PRIVATE strobo::${kind} $<$<STREQUAL:${kind},static>:-static>)
    set_target_properties(${target} PROPERTIES LINKER_LANGUAGE C)
  endforeach()
endforeach()

add_library(subject MODULE ${library}/subject.c ${library}/annotated.c)
target_link_libraries(subject PRIVATE strobo::shared)
add_executable(loader ${library}/loader.c)

foreach(class musl.sampling_test.Shared musl.sampling_test.Static musl.sampling_test.WithTheLoader
              library.hosting_test.Signals library.hosting_test.Endings library.variables_test.Variables)
  add_test(NAME ${class} COMMAND ${Python3_EXECUTABLE} -m unittest -v tests.${class} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${class} PROPERTIES TIMEOUT 300 ENVIRONMENT STROBO_BUILD=${PROJECT_BINARY_DIR})
endforeach()
