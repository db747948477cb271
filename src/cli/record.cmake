target_sources(strobo PRIVATE doctor.cpp record.cpp record_arguments.cpp record_status.cpp)
target_link_libraries(strobo PRIVATE strobo_session)
add_dependencies(strobo strobo_agent)
