strobo_library(session
  SOURCES code_watch.cpp collector.cpp definitions.cpp destination.cpp live_file.cpp runtimes.cpp session.cpp shelf.cpp
          time_split.cpp
  LINKS strobo_platform_host strobo_profile strobo_recorder Threads::Threads)
target_compile_definitions(strobo_session PRIVATE STROBO_VERSION="${PROJECT_VERSION}")
