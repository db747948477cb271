find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)

strobo_library(import SOURCES folded.cpp import.cpp pprof.cpp LINKS strobo_profile)
target_include_directories(strobo_import SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
