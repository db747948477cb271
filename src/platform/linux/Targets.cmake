include(posix/Sources.cmake)
set(sources_arm64 linux/arm64/waiting.cpp)
strobo_in_process_library(platform SOURCES
  linux/${STROBO_PROCESSOR}/assembly.cpp
  linux/${STROBO_PROCESSOR}/context.cpp
  ${sources_${STROBO_PROCESSOR}}
  linux/clock.cpp
  linux/dynamic_symbols.cpp
  linux/helper_thread.cpp
  linux/interrupts.cpp
  linux/memory.cpp
  linux/modules.cpp
  linux/object_list.cpp
  linux/own_thread_start.cpp
  linux/program_file.cpp
  linux/restarts.cpp
  linux/session_memory.cpp
  linux/syscall_names.cpp
  linux/thread_inspector.cpp
  linux/threads.cpp
  posix/known_runtimes.cpp
  posix/program_search.cpp)

# What the library needs besides, for code that is not signal-safe.
strobo_in_process_library(platform_library
  SOURCES linux/control_socket.cpp linux/${STROBO_PROCESSOR}/cycle_counter.cpp linux/energy.cpp
          linux/hosting.cpp linux/own_handler.cpp linux/redirection.cpp ${posix_library_sources}
  LINKS strobo_platform)

strobo_seldom_run(linux/control_socket.cpp linux/dynamic_symbols.cpp linux/energy.cpp posix/files.cpp
                  linux/hosting.cpp linux/object_list.cpp linux/program_file.cpp linux/redirection.cpp
                  posix/hosting.cpp posix/program_search.cpp)

# What the commands need, outside the profiled process.
if(STROBO_LIBC STREQUAL "glibc")
  strobo_library(platform_host
    SOURCES linux/agent_loading.cpp linux/control_calls.cpp linux/desktop.cpp linux/machine.cpp linux/processes.cpp
            linux/session_host.cpp linux/signal_stream.cpp linux/signal_witness.cpp linux/tcp_callers.cpp
            ${posix_host_sources}
    LINKS strobo_platform_library)
endif()
