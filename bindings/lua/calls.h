/* Reports each call and return while a trace runs. */
#ifndef STROBO_LUA_CALLS_H
#define STROBO_LUA_CALLS_H

#include "interpreter.h"

/* As in strobo_runtime_hooks. They may run on any thread, so they reach only Lua's main one. */
void follow_start(void* context, strobo_mode mode);
void follow_stop(void* context, strobo_mode mode);

/* On Lua's own thread, after a trace may have started. */
void hook_running_threads(interpreter* self, lua_State* state);

#endif
