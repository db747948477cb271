#include "interpreter.h"

#include <lauxlib.h>
#include <pthread.h>
#include <stdlib.h>
#include <unwind.h>

#include "calls.h"
#include "frames.h"
#include "names.h"

static const char registry_key = 0;

interpreter* find_interpreter(lua_State* state) {
  lua_rawgetp(state, LUA_REGISTRYINDEX, &registry_key);
  interpreter* const* holder = (interpreter* const*)lua_touserdata(state, -1);
  lua_pop(state, 1);
  return holder != NULL ? *holder : NULL;
}

/* ---- What Lua does not tell ---- */

enum { PROBED_FRAMES = 8 };

typedef struct probe {
  uintptr_t functions[PROBED_FRAMES]; /* The starts of the native ones, innermost first. */
  size_t count;
  bool has_our_layout;
} probe;

static _Unwind_Reason_Code note_function(struct _Unwind_Context* context, void* argument) {
  probe* found = argument;
  found->functions[found->count++] = _Unwind_GetRegionStart(context);
  return found->count == PROBED_FRAMES ? _URC_END_OF_STACK : _URC_NO_REASON;
}

/* Each test makes the reading in the next one safe. */
static bool has_our_layout(lua_State* state) {
  const thread* self = (const thread*)state;
  lua_Debug own, caller;
  if (!lua_getstack(state, 0, &own) || !lua_getstack(state, 1, &caller) || !lua_getinfo(state, "l", &caller))
    return false;
  if (self->call != (const call*)own.i_ci || self->call->previous != (const call*)caller.i_ci ||
      self->base.function != self->stack || self->hook != lua_gethook(state) ||
      self->hook_mask != lua_gethookmask(state) || self->call->status != CALL_IS_C ||
      self->call->previous->status != CALL_IS_FRESH || self->call->previous->function->tag != TAG_LUA_FUNCTION)
    return false;
  const prototype* code = ((const closure*)self->call->previous->function->pointer)->body;
  if (code->header.type != TYPE_PROTOTYPE || code->line_step_count != code->code_size ||
      line_of(NULL, code, self->call->previous->next_instruction) != (uint32_t)caller.currentline)
    return false;
  lua_newtable(state);
  return self->universe->objects == lua_topointer(state, -1) && (self->universe->white & ~WHITE_BITS) == 0;
}

static int run_probe(lua_State* state) {
  probe* found = lua_touserdata(state, 1);
  _Unwind_Backtrace(note_function, found);
  found->has_our_layout = found->has_our_layout && has_our_layout(state);
  return 0;
}

static bool is_inside(uintptr_t function, uintptr_t address) {
  return (uintptr_t)_Unwind_FindEnclosingFunction((void*)address) == function;
}

/* The interpreter's loop is the function that a call passes through only if it is made from Lua. */
static void examine_lua(lua_State* state, uintptr_t* loop_start, uintptr_t* loop_end) {
  probe from_c = {.has_our_layout = false}, from_lua = {.has_our_layout = true};
  lua_pushcfunction(state, run_probe);
  lua_pushlightuserdata(state, &from_c);
  lua_call(state, 1, 0);
  if (luaL_loadstring(state, "local probe, found = ...\n\nprobe(found)") != LUA_OK) lua_error(state);
  lua_pushcfunction(state, run_probe);
  lua_pushlightuserdata(state, &from_lua);
  lua_call(state, 2, 0);
  if (!from_lua.has_our_layout) luaL_error(state, "strobo needs Lua 5.4.3 or a later 5.4, with its objects unchanged");

  for (size_t i = 0; i < from_lua.count && from_lua.functions[i] != (uintptr_t)lua_callk; ++i) {
    size_t same = 0;
    while (same < from_c.count && from_c.functions[same] != from_lua.functions[i]) ++same;
    if (same == from_c.count) *loop_start = from_lua.functions[i];
  }
  *loop_end = *loop_start;
  for (uintptr_t step = 1 << 20; step != 0 && *loop_start != 0; step /= 2) {
    if (is_inside(*loop_start, *loop_end + step)) *loop_end += step;
  }
}

static uintptr_t end_of_own_stack(void) {
  pthread_attr_t attributes;
  void* start = NULL;
  size_t size = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return 0;
  pthread_attr_getstack(&attributes, &start, &size);
  pthread_attr_destroy(&attributes);
  return (uintptr_t)start + size;
}

/* ---- The state's life ---- */

__attribute__((noinline)) static void* allocate_and_watch(interpreter* self, void* old, size_t old_size, size_t size) {
  if (self->is_closed) return self->allocate(self->allocator, old, old_size, size);
  const bool reports = strobo_feature_is_active(STROBO_FEATURE_ALLOCATIONS);
  if (reports && old != NULL) strobo_heap_freed(old);
  if (old == self->loading) self->loading = NULL;
  void* block = self->allocate(self->allocator, old, old_size, size);
  if (block == NULL) return NULL;
  if (old == NULL && old_size != 0) note_new_object(self, block, old_size);
  if (reports) strobo_heap_allocated(block, size);
  return block;
}

/* For a new object, `old_size` is its type. Only one that is loaded needs more than passing on. */
static void* allocate(void* context, void* old, size_t old_size, size_t size) {
  interpreter* self = context;
  if (__builtin_expect(
          self->loading != NULL || old_size == TYPE_PROTOTYPE || strobo_feature_is_active(STROBO_FEATURE_ALLOCATIONS),
          0)) {
    return allocate_and_watch(self, old, old_size, size);
  }
  if (old == NULL && old_size != 0) self->last_types = self->last_types << 8 | old_size;
  return self->allocate(self->allocator, old, old_size, size);
}

static int close_interpreter(lua_State* state) {
  interpreter** holder = (interpreter**)lua_touserdata(state, 1);
  interpreter* self = *holder;
  if (self == NULL) return 0;
  *holder = NULL;
  self->is_closed = true;
  strobo_profiler_destroy(self->profiler);
  strobo_runtime_unregister(self->runtime);
  strobo_script_detach(self->script);
  free((void*)self->open);
  /* An allocator that has been put around ours still calls it. */
  if (lua_getallocf(state, NULL) != allocate) return 0;
  lua_setallocf(state, self->allocate, self->allocator);
  free(self);
  return 0;
}

interpreter* attach_interpreter(lua_State* state) {
  interpreter* self = find_interpreter(state);
  if (self != NULL) return self;
  uintptr_t loop_start = 0, loop_end = 0;
  examine_lua(state, &loop_start, &loop_end);
  luaL_checkstack(state, LUA_MINSTACK, NULL);

  interpreter** holder = (interpreter**)lua_newuserdatauv(state, sizeof(interpreter*), 0);
  *holder = NULL;
  lua_newtable(state);
  lua_pushcfunction(state, close_interpreter);
  lua_setfield(state, -2, "__gc");
  lua_setmetatable(state, -2);
  *holder = self = calloc(1, sizeof *self);
  if (self == NULL) luaL_error(state, "strobo: there is not enough memory");

  lua_rawgeti(state, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
  self->main = (thread*)lua_tothread(state, -1);
  lua_pop(state, 1);
  self->stack_end = end_of_own_stack();
  self->loop_start = loop_start;
  self->loop_end = loop_end;
  self->allocate = lua_getallocf(state, &self->allocator);
  lua_setallocf(state, allocate, self);
  name_present_functions(self, state);

  const strobo_script_source source = {.size = sizeof source, .walk = walk_frames, .context = self};
  const strobo_runtime_hooks hooks = {sizeof hooks, follow_start, follow_stop, self, 1};
  strobo_error error;
  if (strobo_script_attach(&source, &self->script, &error) != STROBO_OK ||
      strobo_runtime_register(&hooks, &self->runtime, &error) != STROBO_OK) {
    luaL_error(state, "strobo: %s", error.message);
  }
  lua_rawsetp(state, LUA_REGISTRYINDEX, &registry_key);
  hook_running_threads(self, state);
  return self;
}
