strobo_in_process_library(format SOURCES block.cpp control.cpp sample.cpp)
