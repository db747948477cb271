strobo_library(cli
               SOURCES annotation_json.cpp annotation_text.cpp ctl.cpp diff.cpp doctor.cpp export.cpp hints.cpp info.cpp
                       merge.cpp progress.cpp ps.cpp reading.cpp record.cpp record_status.cpp report.cpp report_json.cpp
                       report_text.cpp run.cpp sampling.cpp serve.cpp summary.cpp symbolize.cpp table.cpp terminal.cpp
                       text.cpp top.cpp units.cpp view.cpp ${STROBO_FAMILY}/closed_pipes.cpp
                       ${STROBO_FAMILY}/terminal_size.cpp
               LINKS strobo_export strobo_import strobo_remote strobo_serve Threads::Threads)
set_source_files_properties(windows/closed_pipes.cpp windows/terminal_size.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# Linked into a program, this makes its code page UTF-8.
add_library(strobo_manifest INTERFACE)
if(MSVC)
  target_sources(strobo_manifest INTERFACE windows/strobo.manifest)
elseif(WIN32)
  enable_language(RC)
  target_sources(strobo_manifest INTERFACE windows/strobo.rc)
endif()
if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_library(strobo_utf8_paths OBJECT windows/utf8_paths.cpp)
  strobo_own_code(strobo_utf8_paths)
  target_link_libraries(strobo_manifest INTERFACE $<TARGET_OBJECTS:strobo_utf8_paths> strobo_utf8_paths)
  target_link_options(strobo_manifest INTERFACE LINKER:--wrap=mbrtowc)
endif()

add_subdirectory(manuals)

# The program's own sources only read arguments. CLI11 takes twice as long to compile with more optimisation.
add_executable(strobo describe.cpp main.cpp recording_arguments.cpp)
strobo_own_code(strobo)
target_compile_options(strobo PRIVATE -O1 -g0)
strobo_outside_process(strobo)
strobo_compile_together(strobo)
target_compile_definitions(strobo PRIVATE STROBO_VERSION="${PROJECT_VERSION}")
target_link_libraries(strobo PRIVATE strobo_cli strobo_cli11 strobo_manifest strobo_manuals)
set_target_properties(strobo PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(strobo strobo_agent)

if(NOT CMAKE_CROSSCOMPILING)
  strobo_share(strobo_share ${PROJECT_BINARY_DIR}/share strobo _fill-template)
endif()
