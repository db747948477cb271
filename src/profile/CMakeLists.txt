strobo_library(profile
               SOURCES allocation_reader.cpp block_reader.cpp call_reader.cpp call_tree.cpp caveats.cpp command_line.cpp
                       comparison.cpp definition_reader.cpp difference.cpp estimates.cpp event_stacks.cpp excess.cpp
                       fields.cpp filter.cpp functions.cpp groups.cpp
                       hashing.cpp marker_reader.cpp matching.cpp merge.cpp module_map.cpp name_records.cpp
                       output_file.cpp profile.cpp quantities.cpp recording.cpp recording_builder.cpp recording_file.cpp
                       recording_reader.cpp recording_writer.cpp sample_reader.cpp scope_reader.cpp scripts.cpp series.cpp
                       shortening.cpp source_file.cpp span_cover.cpp spans.cpp stack_resolver.cpp stack_tree.cpp
                       statistics.cpp student.cpp tables.cpp text.cpp ${STROBO_FAMILY}/system.cpp
               LINKS strobo_format strobo_fmt strobo_rapidjson strobo_zstd ZLIB::ZLIB)
# The macros of <windows.h> must not reach other files.
set_source_files_properties(windows/system.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
strobo_for_shared_library(strobo_profile)
