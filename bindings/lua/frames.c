/* SIGNAL-SAFE. On Lua's own thread, only the innermost call of a thread can be half made, and only while a stack is
 * being moved can a call point outside it. All else is read directly. */
#include "frames.h"

#include "names.h"

static inline bool fetch(const strobo_view* careful, const void* from, void* to, size_t size) {
  if (careful != NULL) return careful->read((uintptr_t)from, to, size) != 0;
  __builtin_memcpy(to, from, size);
  return true;
}

uint32_t line_of(const strobo_view* careful, const prototype* code, const uint32_t* next_instruction) {
  const ptrdiff_t at = next_instruction - code->code - 1;
  if (at < 0 || at >= code->line_step_count) return 0;
  line_mark from = {-1, code->first_line};
  for (int low = 0, high = code->line_mark_count; low < high;) {
    const int middle = low + (high - low) / 2;
    line_mark mark;
    if (!fetch(careful, &code->line_marks[middle], &mark, sizeof mark)) return 0;
    if (mark.instruction <= at) {
      from = mark;
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  int8_t steps[160]; /* Lua puts a mark at least every 128 instructions. */
  const size_t count = at - from.instruction;
  if (count > sizeof steps || !fetch(careful, code->line_steps + from.instruction + 1, steps, count)) return 0;
  uint32_t line = from.line;
  for (size_t i = 0; i < count; ++i) line += steps[i];
  return line;
}

static bool is_in_stack(const thread* owner, const value* place) {
  return place >= owner->stack && place < owner->stack_end;
}

/* `near` reads the caller's own call and stack, and `careful` what they point to. */
static thread* find_coroutine(const strobo_view* near, const strobo_view* careful, const thread* caller) {
  call innermost;
  value slots[2]; /* The function and its first argument. A stack has spare slots at its end. */
  closure wrapper;
  if (!fetch(near, caller->call, &innermost, sizeof innermost) || (innermost.status & CALL_IS_C) == 0 ||
      !is_in_stack(caller, innermost.function) || !fetch(near, innermost.function, slots, sizeof slots))
    return NULL;
  if (slots[0].tag == TAG_C_CLOSURE && fetch(careful, slots[0].pointer, &wrapper, sizeof wrapper) &&
      wrapper.first_upvalue.tag == TAG_THREAD) {
    return wrapper.first_upvalue.pointer;
  }
  return innermost.function + 1 < caller->top && slots[1].tag == TAG_THREAD ? slots[1].pointer : NULL;
}

thread* coroutine_of_call(const thread* caller) { return find_coroutine(NULL, NULL, caller); }

/* A coroutine that runs is protected further in than the thread that resumed it. `near` reads the main thread. */
static size_t find_running(const strobo_view* near, const strobo_view* careful, const interpreter* self,
                           thread* threads[MOST_NESTED_THREADS]) {
  thread outer, inner;
  size_t count = 0;
  if (!fetch(near, self->main, &outer, sizeof outer)) return 0;
  for (thread* next = self->main; next != NULL && count < MOST_NESTED_THREADS; outer = inner) {
    threads[count++] = next;
    next = find_coroutine(count == 1 ? near : careful, careful, &outer);
    if (next == NULL || !fetch(careful, next, &inner, sizeof inner) || inner.header.type != TYPE_THREAD ||
        inner.universe != outer.universe || inner.protection == NULL ||
        (outer.protection != NULL && inner.protection >= outer.protection))
      break;
  }
  return count;
}

size_t running_threads(const interpreter* self, thread* threads[MOST_NESTED_THREADS]) {
  return find_running(NULL, NULL, self, threads);
}

typedef struct walk {
  const interpreter* self;
  const strobo_view* view;
  const strobo_view* careful; /* For all but innermost calls. */
  strobo_script_frame* frames;
  size_t count, capacity;
  size_t next_native;
} walk;

/* The next native frame that is the interpreter's loop, unless it lies beyond `limit`. */
static const void* next_loop(walk* at, uintptr_t limit) {
  for (; at->next_native < at->view->native_count && at->view->native[at->next_native].sp < limit; ++at->next_native) {
    const strobo_native_frame* frame = &at->view->native[at->next_native];
    if (frame->address < at->self->loop_start || frame->address > at->self->loop_end) continue;
    ++at->next_native;
    return (const void*)frame->sp;
  }
  return NULL;
}

/* A C function that has no name is left to its native frame. */
static void add_call(walk* at, const call* made, bool is_innermost, const void* anchor) {
  const strobo_view* careful = is_innermost ? at->view : at->careful;
  value function;
  closure held;
  prototype code;
  if (!fetch(at->careful, made->function, &function, sizeof function)) return;
  const bool is_closure = function.tag == TAG_LUA_FUNCTION || function.tag == TAG_C_CLOSURE;
  if (is_closure && !fetch(careful, function.pointer, &held, offsetof(closure, first_upvalue))) return;
  if (function.tag == TAG_C_FUNCTION || function.tag == TAG_C_CLOSURE) {
    const strobo_function name = find_c_function(at->self, is_closure ? held.body : function.pointer);
    if (name != 0) at->frames[at->count++] = (strobo_script_frame){name, 0, NULL};
  } else if (is_closure && held.header.type == TYPE_CLOSURE && fetch(careful, held.body, &code, sizeof code) &&
             code.header.type == TYPE_PROTOTYPE) {
    /* Lua saves its place only as it calls or may fail, so that of the innermost call is stale. */
    const uint32_t line = is_innermost ? 0 : line_of(careful, &code, made->next_instruction);
    at->frames[at->count++] = (strobo_script_frame){code.function, line, anchor};
  }
}

/* Each fresh call has a loop of its own, unless a yield has taken that away. Returns false if the stack is being moved.
 */
static bool add_thread(walk* at, const thread* address) {
  thread owner;
  if (!fetch(at->careful, address, &owner, sizeof owner)) return false;
  protection link = {owner.protection};
  const protection* outermost = NULL;
  for (int depth = 0; link.outer != NULL && depth < MOST_NESTED_THREADS; ++depth) {
    outermost = link.outer;
    if (!fetch(at->careful, outermost, &link, sizeof link)) return false;
  }
  const uintptr_t limit = outermost != NULL ? (uintptr_t)outermost : UINTPTR_MAX;

  const size_t first = at->count;
  const void* anchor = outermost;
  bool needs_loop = true;
  call made;
  size_t steps = 0;
  for (const call* next = owner.call; next != &address->base && at->count < at->capacity && steps++ < 2 * at->capacity;
       next = made.previous) {
    if (!fetch(at->careful, next, &made, sizeof made)) return false;
    if (!is_in_stack(&owner, made.function)) {
      if (next != owner.call) return false;
      continue;
    }
    if ((made.status & CALL_IS_C) == 0 && needs_loop) {
      const void* loop = next_loop(at, limit);
      if (loop != NULL) anchor = loop;
    }
    needs_loop = (made.status & (CALL_IS_C | CALL_IS_FRESH)) != 0;
    add_call(at, &made, next == owner.call, anchor);
  }
  if (at->count != first && at->frames[at->count - 1].anchor == NULL) at->frames[at->count - 1].anchor = outermost;
  while (next_loop(at, limit) != NULL) {
  }
  return true;
}

size_t walk_frames(void* context, const strobo_view* view, strobo_script_frame* frames, size_t capacity) {
  const interpreter* self = context;
  walk at = {self, view, view, frames, 0, capacity, 0};
  thread main;
  if (view->native_count == 0 || !fetch(view->on_own_thread ? NULL : view, self->main, &main, sizeof main)) return 0;

  /* The state may have been handed to another of the system's threads. */
  const uintptr_t protected_at = (uintptr_t)main.protection;
  const bool runs_here = protected_at >= view->native[0].sp && protected_at < self->stack_end;
  if (!runs_here && next_loop(&at, UINTPTR_MAX) == NULL) return 0;
  at.next_native = 0;
  if (runs_here && view->on_own_thread) at.careful = NULL;

  thread* threads[MOST_NESTED_THREADS];
  for (size_t count = find_running(at.careful, view, self, threads); count != 0 && at.count < capacity; --count) {
    if (add_thread(&at, threads[count - 1])) continue;
    frames[at.count < capacity ? at.count++ : at.count - 1] = (strobo_script_frame){0, 0, NULL};
    for (size_t i = 0; i < at.count; ++i) frames[i].anchor = (const void*)view->native[0].sp;
    break;
  }
  return at.count;
}
