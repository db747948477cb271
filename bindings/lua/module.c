/* `require "strobo"`. docs/scripts.md is its manual. */
#include <lauxlib.h>

#include "calls.h"

static int check(lua_State* state, strobo_status status, const strobo_error* error) {
  return status == STROBO_OK ? 0 : luaL_error(state, "strobo: %s", error->message);
}

static strobo_profiler* started_profiler(lua_State* state) {
  strobo_profiler* profiler = attach_interpreter(state)->profiler;
  if (profiler == NULL) luaL_error(state, "strobo: start has not been called");
  return profiler;
}

/* The index of `word` among `choices`, which end with NULL. */
static int choose(lua_State* state, const char* what, const char* word, const char* const* choices) {
  int count = 0;
  for (; choices[count] != NULL; ++count) {
    if (strcmp(word, choices[count]) == 0) return count;
  }
  luaL_checkstack(state, count + 1, NULL);
  lua_pushfstring(state, "strobo: the %s '%s' is not one of ", what, word);
  for (int i = 0; i < count; ++i) lua_pushfstring(state, i == 0 ? "%s" : ", %s", choices[i]);
  lua_concat(state, count + 1);
  return lua_error(state);
}

/* The table keeps the texts alive. */
static void read_options(lua_State* state, strobo_profiler_options* options, strobo_trace_options* trace,
                         bool* traces) {
  static const char* const names[] = {"rate", "buffer", "mode", "clock", "features", NULL};
  static const char* const modes[] = {"wall", "cpu", "trace", NULL};
  static const char* const clocks[] = {"wall", "thread-cpu", "dual", NULL};
  enum { RATE, BUFFER, MODE, CLOCK, FEATURES };
  for (lua_pushnil(state); lua_next(state, 1); lua_pop(state, 1)) {
    const char* name = lua_type(state, -2) == LUA_TSTRING ? lua_tostring(state, -2) : luaL_typename(state, -2);
    const int option = choose(state, "option", name, names);
    const int type = option <= BUFFER ? LUA_TNUMBER : LUA_TSTRING;
    if (lua_type(state, -1) != type) luaL_error(state, "strobo: '%s' must be a %s", name, lua_typename(state, type));
    const double number = option <= BUFFER ? lua_tonumber(state, -1) : 1;
    if (!(number > 1e-6 && number < 1e12)) luaL_error(state, "strobo: '%s' is out of range", name);
    if (option == RATE) options->interval_ns = (int64_t)(1e9 / number);
    if (option == BUFFER) options->ring_bytes = (uint64_t)number;
    if (option == CLOCK) trace->clock = (strobo_clock)choose(state, name, lua_tostring(state, -1), clocks);
    if (option == FEATURES) options->features = lua_tostring(state, -1);
    if (option == MODE) {
      const int mode = choose(state, name, lua_tostring(state, -1), modes);
      *traces = mode == 2;
      options->mode = mode == 1 ? STROBO_MODE_CPU : STROBO_MODE_WALL;
    }
  }
}

static int start(lua_State* state) {
  strobo_profiler_options options = STROBO_PROFILER_DEFAULTS;
  strobo_trace_options trace = STROBO_TRACE_DEFAULTS;
  bool traces = false;
  if (!lua_isnoneornil(state, 1)) {
    luaL_checktype(state, 1, LUA_TTABLE);
    read_options(state, &options, &trace, &traces);
  }
  interpreter* self = attach_interpreter(state);
  strobo_profiler_info info = {.size = sizeof info};
  if (self->profiler != NULL) strobo_profiler_get_info(self->profiler, &info, NULL);
  if (info.phase != STROBO_STOPPED) return luaL_error(state, "strobo: it has already started");

  strobo_error error;
  strobo_profiler* profiler = NULL;
  check(state, strobo_profiler_create(&options, &profiler, &error), &error);
  const strobo_status status =
      traces ? strobo_profiler_start_trace(profiler, &trace, &error) : strobo_profiler_start(profiler, &error);
  strobo_profiler_destroy(status == STROBO_OK ? self->profiler : profiler);
  check(state, status, &error);
  self->profiler = profiler;
  hook_running_threads(self, state);
  return 0;
}

static int stop(lua_State* state) {
  strobo_error error;
  return check(state, strobo_profiler_stop(started_profiler(state), &error), &error);
}

static int save(lua_State* state) {
  const char* path = luaL_checkstring(state, 1);
  strobo_error error;
  return check(state, strobo_profiler_save(started_profiler(state), path, 0, &error), &error);
}

STROBO_API int luaopen_strobo(lua_State* state) {
  static const luaL_Reg functions[] = {{"start", start}, {"stop", stop}, {"save", save}, {NULL, NULL}};
  luaL_newlib(state, functions);
  attach_interpreter(state);
  return 1;
}
