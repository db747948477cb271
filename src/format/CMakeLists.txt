strobo_in_process_library(format SOURCES sample.cpp)
