strobo_in_process_library(platform SOURCES
  linux/clock.cpp
  linux/helper_thread.cpp
  linux/interrupts.cpp
  linux/memory.cpp
  linux/modules.cpp
  linux/session_memory.cpp
  linux/syscall_names.cpp
  linux/thread_inspector.cpp
  linux/threads.cpp)
