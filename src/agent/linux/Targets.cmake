add_library(strobo_agent_objects OBJECT
  linux/actions.cpp linux/agent.cpp linux/bytes.cpp linux/delivery.cpp linux/environment.cpp linux/exec.cpp
  linux/held_signals.cpp linux/libc.cpp linux/library_host.cpp linux/masks.cpp linux/next_definition.cpp
  linux/raw_calls.cpp linux/rights.cpp linux/sandbox.cpp linux/signal_stacks.cpp linux/spare_stack.cpp
  linux/thread_count.cpp linux/threads.cpp linux/timer_threads.cpp linux/waits.cpp linux/${STROBO_PROCESSOR}/copying.cpp)
target_include_directories(strobo_agent_objects PRIVATE linux/${STROBO_PROCESSOR})
strobo_warnings(strobo_agent_objects)
strobo_in_process(strobo_agent_objects)
target_link_libraries(strobo_agent_objects PUBLIC strobo_library_plain)
# Interposers end in jumps, whatever the build type. Moving a signal's frame would upset a shadow stack.
set(unprotected_x86_64 -fcf-protection=none)
set(unprotected_arm64 -mbranch-protection=none)
target_compile_options(strobo_agent_objects PRIVATE -O2 ${unprotected_${STROBO_PROCESSOR}})
set_source_files_properties(linux/bytes.cpp linux/${STROBO_PROCESSOR}/copying.cpp PROPERTIES COMPILE_OPTIONS -fno-builtin)

add_library(strobo_agent MODULE)
target_link_libraries(strobo_agent PRIVATE strobo_agent_objects)
# Bound at once, since a handler cannot ask the loader; started first, to see the other libraries' constructors.
set(versions ${CMAKE_CURRENT_SOURCE_DIR}/linux/${STROBO_PROCESSOR}/versions.map)
target_link_options(strobo_agent PRIVATE
  LINKER:-z,now,-z,defs,-z,initfirst,-z,nodelete,--gc-sections,--as-needed,-Bsymbolic-functions
  LINKER:--version-script=${versions})
set_target_properties(strobo_agent PROPERTIES OUTPUT_NAME strobo-agent LINK_DEPENDS ${versions}
                                              LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/strobo)

if(STROBO_GLIBC_IS_SPLIT)
  # The agent looks its functions up once, so the libraries that have them must be there from the start.
  target_link_libraries(strobo_agent PRIVATE ${strobo_glibc_parts} -Wl,--no-as-needed,-lrt,--as-needed)
  if(STROBO_PROCESSOR STREQUAL "x86_64")
    target_sources(strobo_agent_objects PRIVATE linux/x86_64/old_versions.cpp)
    target_link_options(strobo_agent PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/linux/x86_64/old_versions.map)
  endif()
endif()
