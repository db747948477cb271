set(own_linux linux/signals_test.cpp posix/gather_test.cpp)
set(own_macos posix/gather_test.cpp)
set(own_windows windows/suspension_test.cpp)
strobo_test(library LINKS strobo::shared strobo_test_support strobo_manifest
            SOURCES bursts_test.cpp checks.cpp profiler_test.cpp saving_test.cpp scopes_test.cpp timeline_test.cpp
                    workloads.cpp ${STROBO_FAMILY}/system.cpp ${own_${STROBO_SYSTEM}})
strobo_compile_together(library_test)
# Little debug information, since `strobo` reads it for every recording. Exports name the frames of bursts.
target_compile_options(library_test PRIVATE -O1 -g1 -fomit-frame-pointer -fno-optimize-sibling-calls)
set_target_properties(library_test PROPERTIES ENABLE_EXPORTS ON)
add_dependencies(library_test strobo strobo_agent)

if(WIN32)
  # A GUID that reads the same in any byte order, and then the age.
  string(REPEAT 57 16 guid)
  target_compile_definitions(library_test PRIVATE OWN_BUILD_ID="${guid}01000000")
  target_link_options(library_test PRIVATE LINKER:--build-id=0x${guid})
  target_compile_options(library_test PRIVATE -g0 -Wa,-mbig-obj)
  set_target_properties(library_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  return()
elseif(APPLE)
  return()
endif()

set(own_build_id 5713b0b1d0123456789abcdef0123456789abcde)
target_compile_definitions(library_test PRIVATE OWN_BUILD_ID="${own_build_id}")
target_link_options(library_test PRIVATE LINKER:--build-id=0x${own_build_id})

find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

function(library_host target)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_compile_options(${target} PRIVATE -fno-optimize-sibling-calls)
  strobo_warnings(${target})
  strobo_sanitize(${target})
  target_compile_options(${target} PRIVATE -Wno-unused-parameter)
  add_dependencies(library_test ${target})
endfunction()

set(subject programs/subject.c programs/annotated.c)
foreach(kind shared static)
  add_executable(subject_${kind} ${subject})
  target_link_libraries(subject_${kind} PRIVATE strobo::${kind})
  library_host(subject_${kind})
endforeach()
add_library(subject MODULE ${subject})
target_link_libraries(subject PRIVATE strobo::shared)
library_host(subject)
add_executable(loader programs/loader.c)
library_host(loader)

# Not optimised, since a debug build must link without the library too.
foreach(kind enabled disabled)
  add_library(annotations_${kind} OBJECT programs/annotated.c programs/annotated.cpp)
  target_compile_options(annotations_${kind} PRIVATE -O0 -g0)
  library_host(annotations_${kind})
endforeach()
target_compile_definitions(annotations_disabled PRIVATE STROBO_DISABLE)

set(variables STROBO_BUILD=${PROJECT_BINARY_DIR} "ENABLED_OBJECTS=$<JOIN:$<TARGET_OBJECTS:annotations_enabled>,|>"
              "DISABLED_OBJECTS=$<JOIN:$<TARGET_OBJECTS:annotations_disabled>,|>")
foreach(class hosting_test.Linking hosting_test.Dependencies hosting_test.Signals hosting_test.Endings
              hosting_test.UnderRecord variables_test.Variables variables_test.Setuid examples_test.Examples)
  add_test(NAME library.${class} COMMAND Python3::Interpreter -m unittest -v tests.library.${class}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  # A class that may be skipped has one test.
  set_tests_properties(library.${class} PROPERTIES LABELS library TIMEOUT 300 ENVIRONMENT "${variables}"
                                                   SKIP_REGULAR_EXPRESSION "OK \\(skipped")
endforeach()
