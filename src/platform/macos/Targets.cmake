include(posix/Sources.cmake)
strobo_in_process_library(platform
  SOURCES no_interrupts.cpp macos/${STROBO_PROCESSOR}/context.cpp macos/clock.cpp macos/control_socket.cpp
          macos/descriptors.cpp macos/hosting.cpp macos/insertion.cpp macos/macho.cpp macos/memory.cpp macos/modules.cpp
          macos/own_threads.cpp macos/program_file.cpp macos/protection.cpp macos/session_memory.cpp
          macos/suspension.cpp macos/system_calls.cpp macos/thread_events.cpp macos/thread_inspector.cpp
          macos/threads.cpp posix/known_runtimes.cpp posix/program_search.cpp ${posix_library_sources})

# Linux keeps the code that is not signal-safe in this one.
add_library(strobo_platform_library ALIAS strobo_platform)

# What the commands need, outside the profiled process.
strobo_library(platform_host
  SOURCES macos/agent_loading.cpp macos/control_calls.cpp macos/desktop.cpp macos/machine.cpp macos/processes.cpp
          macos/session_host.cpp macos/signal_stream.cpp ${posix_host_sources}
  LINKS strobo_platform)

# The classes are declared once, with the fields that any system needs.
target_compile_options(strobo_platform PRIVATE -Wno-unused-private-field)
