find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_writer.hpp REQUIRED)

strobo_library(export
               SOURCES art.cpp call_sequence.cpp cpuprofile.cpp firefox.cpp firefox_tables.cpp folded.cpp formats.cpp
                       gzip.cpp json_stream.cpp marker_fields.cpp perfetto.cpp pprof.cpp speedscope.cpp svg.cpp
                       timeline.cpp trace_event.cpp
               LINKS strobo_profile)
target_include_directories(strobo_export SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
