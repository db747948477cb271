set(exports ${CMAKE_CURRENT_SOURCE_DIR}/linux/exports.map)
set_target_properties(strobo_shared PROPERTIES SOVERSION 1 LINK_DEPENDS ${exports})
# A late signal or a thread's end may still call it, so it is never unloaded.
target_link_options(strobo_shared PRIVATE LINKER:-z,now,-z,nodelete,--gc-sections,--as-needed,--version-script=${exports})
if(NOT STROBO_SANITIZE AND NOT STROBO_FUZZ)
  target_link_options(strobo_shared PRIVATE LINKER:-z,defs)
endif()
target_link_libraries(strobo_shared PRIVATE ${strobo_glibc_parts})
target_link_libraries(strobo_static INTERFACE ${strobo_glibc_parts})
