file(GLOB web_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/web/*.js ${PROJECT_SOURCE_DIR}/web/*.css)
list(JOIN web_files "," web_list)
add_custom_command(OUTPUT web_files.cpp
                   COMMAND ${CMAKE_COMMAND} -D FILES=${web_list} -D OUTPUT=web_files.cpp
                           -P ${PROJECT_SOURCE_DIR}/cmake/EmbedFiles.cmake
                   DEPENDS ${web_files} ${PROJECT_SOURCE_DIR}/cmake/EmbedFiles.cmake VERBATIM)
# The linter reads the others without building it.
set_source_files_properties(web_files.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

strobo_library(export
               SOURCES art.cpp call_sequence.cpp cpuprofile.cpp diff_page.cpp firefox.cpp firefox_tables.cpp folded.cpp
                       formats.cpp gzip.cpp html.cpp json_stream.cpp marker_fields.cpp page.cpp perfetto.cpp pprof.cpp
                       source_excerpts.cpp speedscope.cpp svg.cpp timeline.cpp trace_event.cpp web_files.cpp
               LINKS strobo_profile Threads::Threads)
target_link_libraries(strobo_export PRIVATE strobo_protozero)
strobo_for_shared_library(strobo_export)
