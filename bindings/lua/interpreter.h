/* What the module keeps for one Lua state with all its coroutines. */
#ifndef STROBO_LUA_INTERPRETER_H
#define STROBO_LUA_INTERPRETER_H

#include <stdbool.h>

#include "layout.h"

enum { C_NAME_SLOTS = 4096, MOST_NESTED_THREADS = 200 };

/* Lua's thread writes `function` and then, with release, `address`. Any thread reads. */
typedef struct c_name {
  const void* address;
  strobo_function function;
} c_name;

typedef struct interpreter {
  /* Set before the state is attached. */
  thread* main;
  uintptr_t stack_end;            /* Of the system's thread. */
  uintptr_t loop_start, loop_end; /* The native function that runs Lua's instructions. */
  lua_Alloc allocate;
  void* allocator;
  strobo_script* script;
  strobo_runtime* runtime;

  c_name c_names[C_NAME_SLOTS];
  unsigned trace; /* Written by the thread that starts or stops one: 0, or its number. Nothing is ordered by it. */
  unsigned last_trace;

  /* For Lua's thread alone. */
  bool is_closed;
  size_t last_types; /* Of the latest new objects, a byte each. */
  prototype* loading;
  unsigned followed_trace;
  const call** open; /* The calls that the trace has open, outermost first. */
  size_t depth, open_room;
  strobo_profiler* profiler;
} interpreter;

/* Attaches the state if it is not yet. Raises an error if that cannot be done. */
interpreter* attach_interpreter(lua_State* state);

/* NULL if there is none. */
interpreter* find_interpreter(lua_State* state);

#endif
