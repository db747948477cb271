/* Reads the calls of a state that may have been stopped at any instruction. SIGNAL-SAFE.
 *
 * Where a function takes `careful`, all memory is read through that view, or directly if it is NULL. */
#ifndef STROBO_LUA_FRAMES_H
#define STROBO_LUA_FRAMES_H

#include "interpreter.h"

/* As strobo_script_source::walk. */
size_t walk_frames(void* context, const strobo_view* view, strobo_script_frame* frames, size_t capacity);

/* The main thread, the coroutine that it has resumed, and so on. Returns how many. */
size_t running_threads(const interpreter* self, thread* threads[MOST_NESTED_THREADS]);

/* The coroutine that this thread's innermost call would resume, if it is a C function such as `coroutine.resume`. */
thread* coroutine_of_call(const thread* caller);

/* 0 if it is not known. */
uint32_t line_of(const strobo_view* careful, const prototype* code, const uint32_t* next_instruction);

#endif
