/* For language runtimes: script frames, generated code, fibers, traced calls and heaps. docs/runtimes.md is its manual.
 *
 * The rules at the top of strobo.h hold here too. */
#ifndef STROBO_RUNTIME_H
#define STROBO_RUNTIME_H

#include <strobo/strobo.h>

/* NOLINTBEGIN(modernize-*,readability-identifier-naming,bugprone-dynamic-static-initializers): this is C. */
#ifdef __cplusplus
extern "C" {
#endif

/* ---- Starts and stops ---- */

typedef struct strobo_runtime strobo_runtime;

/* The callbacks may be NULL. They run one at a time, on the thread that starts or stops a profiler, and must not start
 * or stop one, nor register or unregister a runtime. */
typedef struct strobo_runtime_hooks {
  size_t size;
  void (*started)(void* context, strobo_mode mode); /* Also at once, for each profiler that is running. */
  void (*stopped)(void* context, strobo_mode mode); /* Once for each of those; at the latest when it unregisters. */
  void* context;
  int traces; /* It calls strobo_trace_enter while a profiler of STROBO_MODE_TRACE runs. */
} strobo_runtime_hooks;
#define STROBO_RUNTIME_DEFAULTS {sizeof(strobo_runtime_hooks), NULL, NULL, NULL, 0}

STROBO_API strobo_status strobo_runtime_register(const strobo_runtime_hooks* hooks, strobo_runtime** runtime,
                                                 strobo_error* error);
STROBO_API void strobo_runtime_unregister(strobo_runtime* runtime);

/* ---- Functions ---- */

/* Good for the life of the process, whatever becomes of the function. 0 is one whose name is not known. */
typedef uint32_t strobo_function;

/* `line` is where it begins, or 0. Equal arguments give the same result. Texts are copied, and cut to 1,024 bytes.
 * Gives 0 once a million functions or 64 MiB have been defined. */
STROBO_API strobo_function strobo_function_define(strobo_text name, strobo_text file, uint32_t line);

/* ---- Looking at a stopped thread ----
 * A callback that is given a view runs in the thread's signal handler, or on a thread of Strobo's while this one is
 * blocked or suspended. It must not lock, allocate, use thread-local storage or call the C library. */

typedef struct strobo_native_frame {
  uint64_t address; /* As in strobo_frame. */
  uint64_t sp;      /* Its variables lie from here up to its caller's. */
} strobo_native_frame;

typedef struct strobo_view {
  /* If 0, the thread may wake and free anything at any moment, so use `read` for all but the callback's context. The
   * result is then thrown away. */
  int on_own_thread;
  /* Copies memory that may not be mapped, in about a microsecond. Gives 0 if it could not. */
  int (*read)(uint64_t address, void* out, size_t size);
  const strobo_native_frame* native; /* Innermost first. None for a callback that unwinds. */
  size_t native_count;
} strobo_view;

/* ---- Interpreters ---- */

typedef struct strobo_script_frame {
  strobo_function function;
  uint32_t line; /* The one that is running, or 0. */
  /* An address in the stack frame of the native function that interprets it, such as that of a local variable.
   * NULL for the same as its caller's. */
  const void* anchor;
} strobo_script_frame;

/* Fill a frame in, and then count it with strobo_shadow_set_depth. */
typedef struct strobo_shadow_stack {
  strobo_script_frame* frames; /* Outermost first. */
  uint32_t depth;
} strobo_shadow_stack;

STROBO_INLINE void strobo_shadow_set_depth(strobo_shadow_stack* stack, uint32_t depth) {
  strobo_inline_publish(&stack->depth, depth);
}

/* One of the two. */
typedef struct strobo_script_source {
  size_t size;
  const strobo_shadow_stack* shadow;
  /* Writes at most `capacity` frames, innermost first, and returns how many. */
  size_t (*walk)(void* context, const strobo_view* view, strobo_script_frame* frames, size_t capacity);
  void* context;
} strobo_script_source;
#define STROBO_SCRIPT_SOURCE_DEFAULTS {sizeof(strobo_script_source), NULL, NULL, NULL}

typedef struct strobo_script strobo_script;

/* Adds its frames to the stacks of the calling thread, or of its present fiber. Each may have eight at once. */
STROBO_API strobo_status strobo_script_attach(const strobo_script_source* source, strobo_script** script,
                                              strobo_error* error);
/* From any thread. Once it has returned, the source is no longer used. */
STROBO_API void strobo_script_detach(strobo_script* script);

/* ---- Generated code ----
 * Report code before it runs, and its removal before its memory is used again. Reports are ignored, and forgotten,
 * while no profiler runs: repeat them in `started`. */

/* From `offset` until the next position of depth 0, the code is at this line of this function. The positions of depth
 * 1, 2 and so on that follow with the same offset are inlined into it. */
typedef struct strobo_code_position {
  uint32_t offset;
  uint32_t depth;
  strobo_function function;
  uint32_t line;
} strobo_code_position;

typedef enum strobo_unwinding {
  STROBO_UNWIND_FRAME_POINTER = 0,
  STROBO_UNWIND_FRAME_SIZE = 1,
  STROBO_UNWIND_TABLES = 2,
  STROBO_UNWIND_CALLBACK = 3
} strobo_unwinding;

typedef struct strobo_registers {
  uint64_t pc, sp, fp; /* `fp` is 0 if it is not known. */
} strobo_registers;

/* All that it points to is copied. */
typedef struct strobo_code {
  size_t size;
  const void* start;
  size_t length;
  strobo_function function;              /* For what comes before the first position. */
  const strobo_code_position* positions; /* By offset. */
  size_t position_count;
  strobo_unwinding unwinding;
  uint32_t frame_size; /* The bytes from the stack pointer up to the return address, between prologue and epilogue. */
  const void* tables;  /* As in .eh_frame: one CIE, then one FDE, which is taken to cover the code. */
  size_t tables_size;
  /* Turns the registers into the caller's. Gives 0 if it cannot. */
  int (*unwind)(void* context, const strobo_view* view, strobo_registers* registers);
  void* context;
} strobo_code;
#define STROBO_CODE_DEFAULTS \
  {sizeof(strobo_code), NULL, 0, 0, NULL, 0, STROBO_UNWIND_FRAME_POINTER, 0, NULL, 0, NULL, NULL}

/* These two replace any code that they overlap. */
STROBO_API strobo_status strobo_code_created(const strobo_code* code, strobo_error* error);
STROBO_API void strobo_code_moved(const void* from, const void* to);
/* All code that overlaps the range. Once it has returned, their callbacks are no longer used. */
STROBO_API void strobo_code_removed(const void* start, size_t length);

/* ---- Fibers ---- */

/* It has labels, tags, spans, a state and script sources of its own, and takes them to whichever thread runs it. */
typedef struct strobo_fiber strobo_fiber;

/* NULL if there is no memory. */
STROBO_API strobo_fiber* strobo_fiber_create(void);
/* No thread may be running it. */
STROBO_API void strobo_fiber_destroy(strobo_fiber* fiber);
/* From now on the calling thread runs this fiber or, for NULL, its own work. Returns what it ran until now. */
STROBO_API strobo_fiber* strobo_fiber_switch(strobo_fiber* fiber);

/* ---- Tracing ----
 * `call` is any number that tells a call from the thread's other open calls. */

STROBO_API void strobo_trace_enter(strobo_function function, uintptr_t call);
/* The same, but not counted: for a call that began before the trace did, or in a coroutine that goes on. */
STROBO_API void strobo_trace_resume(strobo_function function, uintptr_t call);
/* Also ends all calls inside it, as when an exception has passed through them. Ignored for one that is not open. */
STROBO_API void strobo_trace_exit(uintptr_t call);

/* ---- The runtime's own heap ----
 * For the feature "allocations". Report every object; Strobo samples them. */

STROBO_API void strobo_heap_allocated(const void* object, size_t size);
STROBO_API void strobo_heap_moved(const void* from, const void* to);
STROBO_API void strobo_heap_freed(const void* object);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming,bugprone-dynamic-static-initializers) */

#endif
