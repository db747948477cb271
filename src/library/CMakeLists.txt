if(STROBO_SYSTEM STREQUAL "macos")
  set(hooks macos/hooks.cpp)
else()
  set(hooks hooks.cpp ${STROBO_SYSTEM}/file_calls.cpp ${STROBO_SYSTEM}/heap_calls.cpp)
endif()

# The working part, which the agent holds too.
strobo_in_process_library(library
  SOURCES backtrace.cpp blocks.cpp bursts.cpp code.cpp control.cpp control_desk.cpp control_request.cpp
          control_server.cpp crew.cpp definitions.cpp environment.cpp fibers.cpp gather.cpp heap.cpp
          heap_sampler.cpp markers.cpp options.cpp process.cpp
          profiler.cpp profiler_keeper.cpp profiler_reading.cpp ring.cpp ring_file.cpp runtimes.cpp sampler.cpp
          save_request.cpp store.cpp table.cpp tracer.cpp track.cpp
          registration.cpp ${hooks}
  LINKS strobo_recorder strobo_platform_library)
strobo_seldom_run(blocks.cpp control.cpp control_desk.cpp control_request.cpp control_server.cpp crew.cpp
                  definitions.cpp environment.cpp gather.cpp hooks.cpp options.cpp process.cpp profiler.cpp
                  profiler_keeper.cpp profiler_reading.cpp ring_file.cpp sampler.cpp save_request.cpp store.cpp)
set_source_files_properties(control_desk.cpp profiler_keeper.cpp
                            PROPERTIES COMPILE_DEFINITIONS STROBO_VERSION="${PROJECT_VERSION}")

add_library(strobo_entry OBJECT api.cpp standalone.cpp)
if(NOT STROBO_SYSTEM STREQUAL "linux")
  target_sources(strobo_entry PRIVATE instrumentation.cpp)
  set_source_files_properties(instrumentation.cpp PROPERTIES COMPILE_OPTIONS -O2)
endif()
strobo_own_code(strobo_entry)
strobo_in_process(strobo_entry)
target_link_libraries(strobo_entry PRIVATE strobo_platform)

set(objects)
foreach(part entry library recorder unwind platform_library platform format)
  get_target_property(is_alias strobo_${part} ALIASED_TARGET)
  if(NOT is_alias)
    list(APPEND objects $<TARGET_OBJECTS:strobo_${part}>)
  endif()
endforeach()

add_library(strobo_shared SHARED ${objects})
add_library(strobo_static STATIC ${objects})
foreach(kind shared static)
  add_library(strobo::${kind} ALIAS strobo_${kind})
  target_include_directories(strobo_${kind} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  strobo_sanitize(strobo_${kind})
  # Linked as C, so that a need for the C++ runtime is an error.
  set_target_properties(strobo_${kind} PROPERTIES OUTPUT_NAME strobo EXPORT_NAME ${kind} LINKER_LANGUAGE C
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
                        ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endforeach()

include(${STROBO_SYSTEM}/Targets.cmake)
