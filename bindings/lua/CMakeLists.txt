if(NOT STROBO_SYSTEM STREQUAL "linux" OR CMAKE_CROSSCOMPILING)
  return()
endif()

find_path(LUA_INCLUDE_DIR lua.h PATH_SUFFIXES lua5.4 lua54 lua-5.4 NO_CMAKE_SYSTEM_PATH PATHS /usr/include /usr/local/include)
if(NOT LUA_INCLUDE_DIR)
  message(STATUS "Lua 5.4's headers were not found, so the Lua module is left out")
  return()
endif()

# It takes Lua's functions from the program that loads it.
add_library(strobo_lua MODULE calls.c frames.c interpreter.c module.c names.c)
target_include_directories(strobo_lua SYSTEM PRIVATE ${LUA_INCLUDE_DIR})
target_compile_definitions(strobo_lua PRIVATE _GNU_SOURCE)
# It reads Lua's objects through types of its own.
target_compile_options(strobo_lua PRIVATE -fno-strict-aliasing)
target_link_libraries(strobo_lua PRIVATE strobo::shared)
# Lua may call its allocator or its hook after it has unloaded its modules.
target_link_options(strobo_lua PRIVATE LINKER:-z,now,-z,nodelete)
set_target_properties(strobo_lua PROPERTIES OUTPUT_NAME strobo PREFIX "" C_VISIBILITY_PRESET hidden
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/lua/5.4)
strobo_warnings(strobo_lua)
