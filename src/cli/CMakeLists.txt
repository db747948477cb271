find_package(CLI11 REQUIRED)

strobo_library(cli
               SOURCES annotation_json.cpp annotation_text.cpp diff.cpp doctor.cpp export.cpp hints.cpp info.cpp
                       merge.cpp progress.cpp reading.cpp record.cpp record_status.cpp report.cpp report_json.cpp
                       report_text.cpp summary.cpp symbolize.cpp table.cpp terminal.cpp text.cpp units.cpp view.cpp
               LINKS strobo_export strobo_import strobo_profile strobo_session strobo_symbols Threads::Threads)

# The program's own sources only read arguments. CLI11 takes twice as long to compile with more optimisation.
add_executable(strobo main.cpp)
strobo_own_code(strobo)
target_compile_options(strobo PRIVATE -O1 -g0)
target_compile_definitions(strobo PRIVATE STROBO_VERSION="${PROJECT_VERSION}")
target_link_libraries(strobo PRIVATE strobo_cli CLI11::CLI11)
set_target_properties(strobo PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(strobo strobo_agent)
