find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_writer.hpp REQUIRED)

strobo_library(export SOURCES folded.cpp formats.cpp gzip.cpp pprof.cpp LINKS strobo_profile)
target_include_directories(strobo_export SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
