strobo_in_process_library(recorder
  SOURCES chunk_pool.cpp chunk_writer.cpp clock_pool.cpp gauges.cpp helper.cpp module_table.cpp output.cpp probe.cpp recorder.cpp
          recorder_threads.cpp sampler.cpp scopes.cpp scout.cpp sinks.cpp steward.cpp steward_accounts.cpp
          thread_lifecycle.cpp thread_registry.cpp thread_trace.cpp watcher.cpp weaver.cpp
  LINKS strobo_format strobo_platform strobo_unwind)
strobo_seldom_run(gauges.cpp helper.cpp recorder.cpp scout.cpp sinks.cpp steward.cpp steward_accounts.cpp)
