# The same objects go into both libraries, so the DLL's exports are listed apart: all that the headers declare.
set(headers ${PROJECT_SOURCE_DIR}/include/strobo/strobo.h ${PROJECT_SOURCE_DIR}/include/strobo/inline.h
            ${PROJECT_SOURCE_DIR}/include/strobo/runtime.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
set(names "strobo_activity DATA" strobo_library_table __cyg_profile_func_enter __cyg_profile_func_exit)
foreach(header IN LISTS headers)
  file(READ ${header} text)
  string(REGEX MATCHALL "\nSTROBO_API [a-z0-9_* ]+ strobo_[a-z_]+\\(" declarations "${text}")
  list(TRANSFORM declarations REPLACE ".* ([a-z_]+)\\($" "\\1")
  list(APPEND names ${declarations})
endforeach()
list(JOIN names "\n  " names)
set(exports ${CMAKE_CURRENT_BINARY_DIR}/strobo.def)
file(CONFIGURE OUTPUT ${exports} CONTENT "LIBRARY strobo.dll\nEXPORTS\n  ${names}\n")

target_sources(strobo_shared PRIVATE ${exports})
target_link_libraries(strobo_shared PRIVATE ntdll)
target_link_options(strobo_shared PRIVATE LINKER:--gc-sections,--build-id)
set_target_properties(strobo_shared PROPERTIES PREFIX "" RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_link_libraries(strobo_static INTERFACE ntdll)
target_compile_definitions(strobo_static INTERFACE STROBO_STATIC)

# MSVC's linker does not take the import library that GNU's makes.
find_program(STROBO_DLLTOOL NAMES llvm-dlltool-19 llvm-dlltool REQUIRED)
add_custom_command(TARGET strobo_shared POST_BUILD BYPRODUCTS ${PROJECT_BINARY_DIR}/lib/strobo.lib
                   COMMAND ${STROBO_DLLTOOL} -m i386:x86-64 -d ${exports} -l ${PROJECT_BINARY_DIR}/lib/strobo.lib)
