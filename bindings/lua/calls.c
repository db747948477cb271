/* Lua's hook is told of no error and of no switch between coroutines. The next event shows them: its call is not where
 * the open ones end. */
#include "calls.h"

#include <stdlib.h>

#include "frames.h"
#include "names.h"

static void on_event(lua_State* state, lua_Debug* event);

/* Unlike lua_sethook, these two stores are safe from another thread. A debugger's hook stays. */
static void hook(thread* target) {
  if (target == NULL || target->hook != NULL) return;
  target->hook = on_event;
  target->hook_mask = LUA_MASKCALL | LUA_MASKRET;
}

void follow_start(void* context, strobo_mode mode) {
  interpreter* self = context;
  if (mode != STROBO_MODE_TRACE) return;
  __atomic_store_n(&self->trace, ++self->last_trace, __ATOMIC_RELAXED);
  hook(self->main);
}

void follow_stop(void* context, strobo_mode mode) {
  if (mode == STROBO_MODE_TRACE) __atomic_store_n(&((interpreter*)context)->trace, 0, __ATOMIC_RELAXED);
}

/* They end with `state`, also if C has resumed it in a way that cannot be followed. */
static size_t threads_down_to(const interpreter* self, lua_State* state, thread* threads[MOST_NESTED_THREADS]) {
  const size_t found = running_threads(self, threads);
  size_t count = 0;
  while (count < found && count + 1 < MOST_NESTED_THREADS && threads[count] != (thread*)state) ++count;
  threads[count] = (thread*)state;
  return count + 1;
}

void hook_running_threads(interpreter* self, lua_State* state) {
  if (__atomic_load_n(&self->trace, __ATOMIC_RELAXED) == 0) return;
  thread* threads[MOST_NESTED_THREADS];
  for (size_t count = threads_down_to(self, state, threads); count != 0; --count) hook(threads[count - 1]);
}

static strobo_function function_of(interpreter* self, lua_State* state, const call* made) {
  const value* function = made->function;
  const void* body = function->tag == TAG_C_FUNCTION ? function->pointer : ((const closure*)function->pointer)->body;
  if (function->tag == TAG_LUA_FUNCTION) return ((const prototype*)body)->function;
  const strobo_function known = find_c_function(self, body);
  if (known != 0) return known;
  lua_Debug about = {.i_ci = (struct CallInfo*)made};
  lua_getinfo(state, "n", &about);
  return name_c_function(self, body, about.name != NULL ? about.name : "(C function)");
}

static bool make_room(interpreter* self, size_t count) {
  if (count <= self->open_room) return true;
  const call** larger = (const call**)realloc((void*)self->open, 2 * count * sizeof(const call*));
  if (larger == NULL) return false;
  self->open = larger;
  self->open_room = 2 * count;
  return true;
}

static void close_down_to(interpreter* self, size_t depth) {
  if (depth >= self->depth) return;
  strobo_trace_exit((uintptr_t)self->open[depth]);
  self->depth = depth;
}

/* Makes the open calls those that lead to `last`. */
static void catch_up(interpreter* self, lua_State* state, const call* last) {
  if (self->depth != 0 && self->open[self->depth - 1] == last) return;
  thread* threads[MOST_NESTED_THREADS];
  const size_t count = threads_down_to(self, state, threads);
  size_t depth = 0;
  for (size_t i = 0; i < count; ++i) {
    const call* innermost = i + 1 == count ? last : threads[i]->call;
    for (const call* made = &threads[i]->base; made != innermost; ++depth) {
      made = made->next;
      if (depth < self->depth && self->open[depth] == made) continue;
      close_down_to(self, depth);
      if (!make_room(self, depth + 1)) return;
      self->open[self->depth++] = made;
      strobo_trace_resume(function_of(self, (lua_State*)threads[i], made), (uintptr_t)made);
    }
  }
  close_down_to(self, depth);
}

static void on_event(lua_State* state, lua_Debug* event) {
  interpreter* self = find_interpreter(state);
  const unsigned trace = self != NULL ? __atomic_load_n(&self->trace, __ATOMIC_RELAXED) : 0;
  if (trace == 0) {
    lua_sethook(state, NULL, 0, 0);
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    if (self != NULL) hook_running_threads(self, state); /* Another may have started meanwhile. */
    return;
  }
  if (self->followed_trace != trace) self->depth = 0;
  self->followed_trace = trace;

  const call* made = (const call*)event->i_ci;
  if (event->event != LUA_HOOKCALL) {
    if (event->event == LUA_HOOKRET) catch_up(self, state, made);
    if (self->depth != 0 && self->open[self->depth - 1] == made) close_down_to(self, self->depth - 1);
    if (event->event == LUA_HOOKRET) return;
  }
  catch_up(self, state, made->previous);
  if (!make_room(self, self->depth + 1)) return;
  self->open[self->depth++] = made;
  strobo_trace_enter(function_of(self, state, made), (uintptr_t)made);
  if ((made->status & CALL_IS_C) != 0) hook(coroutine_of_call((const thread*)state));
}
