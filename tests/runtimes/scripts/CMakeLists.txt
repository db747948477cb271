# What the scripts need, for the tests and the benchmark alike.
if(TARGET strobo_lua)
  add_library(lua_clock MODULE ../programs/clock.c)
  target_include_directories(lua_clock SYSTEM PRIVATE ${LUA_INCLUDE_DIR})
  set_target_properties(lua_clock PROPERTIES OUTPUT_NAME clock PREFIX "")
  strobo_warnings(lua_clock)
endif()

find_program(JAVAC javac)
if(JAVAC)
  add_custom_command(OUTPUT Split.class COMMAND ${JAVAC} -d . ${CMAKE_CURRENT_SOURCE_DIR}/Split.java DEPENDS Split.java)
  add_custom_target(split_class ALL DEPENDS Split.class)
endif()
