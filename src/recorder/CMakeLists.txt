if(STROBO_SYSTEM STREQUAL "linux")
  set(method signals/probe.cpp signals/sampler.cpp signals/watcher.cpp)
else()
  set(method suspension/probe.cpp suspension/snapshot.cpp suspension/snapshot_copy.cpp suspension/watcher.cpp)
endif()

strobo_in_process_library(recorder
  SOURCES chunk_pool.cpp chunk_writer.cpp clock_pool.cpp gauges.cpp helper.cpp module_table.cpp output.cpp recorder.cpp
          recorder_threads.cpp scopes.cpp scout.cpp sinks.cpp steward.cpp steward_accounts.cpp thread_lifecycle.cpp
          thread_registry.cpp thread_trace.cpp weaver.cpp ${STROBO_SYSTEM}/system_tables.cpp ${method}
  LINKS strobo_format strobo_platform strobo_unwind)
strobo_seldom_run(gauges.cpp helper.cpp recorder.cpp scout.cpp sinks.cpp steward.cpp steward_accounts.cpp
                  signals/probe.cpp)
# On macOS nothing counts the calls of `malloc`, and zeros would be wrong.
set_source_files_properties(gauges.cpp PROPERTIES COMPILE_DEFINITIONS STROBO_COUNTS_HEAP=$<NOT:$<PLATFORM_ID:Darwin>>)
