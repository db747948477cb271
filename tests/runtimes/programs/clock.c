/* A Lua module with what Lua lacks: a clock of elapsed time, and a sleep. */
#include <lauxlib.h>
#include <time.h>

static int now(lua_State* state) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  lua_pushnumber(state, (double)time.tv_sec + (double)time.tv_nsec / 1e9);
  return 1;
}

static int nap(lua_State* state) {
  const struct timespec time = {0, (long)(luaL_checknumber(state, 1) * 1e9)};
  nanosleep(&time, NULL);
  return 0;
}

int luaopen_clock(lua_State* state) {
  static const luaL_Reg functions[] = {{"now", now}, {"sleep", nap}, {NULL, NULL}};
  luaL_newlib(state, functions);
  return 1;
}
