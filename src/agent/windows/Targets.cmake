add_library(strobo_agent MODULE windows/agent.cpp windows/children.cpp)
strobo_warnings(strobo_agent)
strobo_in_process(strobo_agent)
target_link_libraries(strobo_agent PRIVATE strobo_library)
target_link_options(strobo_agent PRIVATE LINKER:--gc-sections,--build-id)
set_target_properties(strobo_agent PROPERTIES OUTPUT_NAME strobo-agent PREFIX ""
                                              LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
