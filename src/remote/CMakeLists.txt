strobo_library(remote
  SOURCES allocation_book.cpp connection.cpp follower.cpp module_files.cpp programs.cpp record.cpp snapshots.cpp tape.cpp
  LINKS strobo_session strobo_symbols)
