# dyld inserts only a dynamic library, not a bundle.
add_library(strobo_agent SHARED macos/agent.cpp macos/children.cpp)
strobo_warnings(strobo_agent)
strobo_in_process(strobo_agent)
target_link_libraries(strobo_agent PRIVATE strobo_library)
target_link_options(strobo_agent PRIVATE LINKER:-dead_strip)
# Linked as C, so that a need for the C++ runtime is an error.
set_target_properties(strobo_agent PROPERTIES OUTPUT_NAME strobo-agent LINKER_LANGUAGE C
                                              LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/strobo)
