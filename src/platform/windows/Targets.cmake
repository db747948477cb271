strobo_in_process_library(platform
  SOURCES no_interrupts.cpp windows/clock.cpp windows/control_socket.cpp windows/energy.cpp windows/files.cpp
          windows/hosting.cpp windows/injection.cpp windows/library_thread.cpp windows/loader.cpp windows/memory.cpp
          windows/modules.cpp windows/parking.cpp windows/pipe.cpp windows/process_exit.cpp windows/redirection.cpp
          windows/session_memory.cpp windows/suspension.cpp windows/thread_events.cpp windows/thread_inspector.cpp
          windows/threads.cpp
  LINKS ntdll)

# Linux keeps the code that is not signal-safe in this one.
add_library(strobo_platform_library ALIAS strobo_platform)

# What the commands need, outside the profiled process.
strobo_library(platform_host
  SOURCES windows/console.cpp windows/control_client.cpp windows/desktop.cpp windows/launch.cpp windows/machine.cpp
          windows/private_file.cpp windows/program_file.cpp windows/session_host.cpp windows/tcp_callers.cpp
  LINKS strobo_platform iphlpapi shell32 ws2_32)
