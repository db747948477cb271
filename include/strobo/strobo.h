/* Strobo's C interface. docs/library.md is its manual.
 *
 * Any thread may call any function. Only strobo_profiler_request_save may be called in a signal handler. Times are
 * nanoseconds, and instants are on the clock of strobo_now.
 *
 * A struct that begins with `size` may gain fields at its end: start from its _DEFAULTS.
 * Define STROBO_DISABLE to compile the annotation macros out. On Windows, define STROBO_STATIC for the static library;
 * there a descriptor is a HANDLE, and paths are UTF-8. */
#ifndef STROBO_STROBO_H
#define STROBO_STROBO_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* NOLINTBEGIN(modernize-*,readability-identifier-naming,bugprone-dynamic-static-initializers): this is C. */
#ifdef __cplusplus
extern "C" {
#endif

#if !defined(_WIN32)
#define STROBO_API __attribute__((visibility("default")))
#elif defined(STROBO_STATIC)
#define STROBO_API
#else
#define STROBO_API __declspec(dllimport)
#endif

/* For the inline code alone. The second of each is for MSVC. */
#if defined(__GNUC__) || defined(__clang__)
#define STROBO_GNU_C 1
#define STROBO_INLINE static inline __attribute__((always_inline, artificial, unused))
#define STROBO_EXPECT(condition, value) __builtin_expect(condition, value)
#define STROBO_LOAD(type, word) __atomic_load_n(word, __ATOMIC_RELAXED)
#define STROBO_STORE(type, word, value) __atomic_store_n(word, value, __ATOMIC_RELAXED)
#define STROBO_BARRIER() __atomic_signal_fence(__ATOMIC_SEQ_CST)
#else
void _ReadWriteBarrier(void);
#pragma intrinsic(_ReadWriteBarrier)
#define STROBO_INLINE static __forceinline
#define STROBO_EXPECT(condition, value) (condition)
#define STROBO_LOAD(type, word) (*(const volatile type*)(word))
#define STROBO_STORE(type, word, value) (*(volatile type*)(word) = (value))
#define STROBO_BARRIER() _ReadWriteBarrier()
#endif

/* ---- Errors ---- */

typedef enum strobo_status {
  STROBO_OK = 0,
  STROBO_INVALID = 1,     /* An argument or an option is wrong. */
  STROBO_WRONG_STATE = 2, /* Such as a second start. */
  STROBO_LIMIT = 3,       /* Such as a ninth profiler, or a save that is asked for too soon. */
  STROBO_SYSTEM = 4,      /* The system refused: memory, a thread, a file. */
  STROBO_TIMEOUT = 5
} strobo_status;

/* A function that fails says why here, unless the pointer is NULL. */
typedef struct strobo_error {
  char message[256];
} strobo_error;

/* ---- The process and its threads ---- */

typedef struct strobo_config {
  size_t size;
  int signal; /* The one signal that Strobo may handle. 0 leaves it as it is: at first, SIGURG. For Linux. */
  /* 1 keeps labels, tags and states while no profiler runs, so that one started later sees them. -1 ends that, and 0
   * leaves it as it is. */
  int always_annotate;
} strobo_config;
#define STROBO_CONFIG_DEFAULTS {sizeof(strobo_config), 0, 0}

/* Optional. The signal cannot change once a profiler has started. */
STROBO_API strobo_status strobo_configure(const strobo_config* config, strobo_error* error);

STROBO_API int64_t strobo_now(void);

/* The system's id of the calling thread. */
STROBO_API uint64_t strobo_thread_id(void);

/* Registers the calling thread until it ends, or renames it. With NULL it goes by the system's name. */
STROBO_API strobo_status strobo_thread_register(const char* name, strobo_error* error);

/* ---- Features ---- */

typedef uint32_t strobo_feature;
enum {
  STROBO_FEATURE_STACKS = 1,         /* "stacks": walk native stacks. On by default, as are script, tracks and tasks. */
  STROBO_FEATURE_LEAF = 2,           /* "leaf": without stacks, add the interrupted address to the labels. */
  STROBO_FEATURE_SCRIPT = 3,         /* "script": labels whose category is "script". */
  STROBO_FEATURE_TRACKS = 4,         /* "tracks": spans timed by another clock, such as a GPU's. */
  STROBO_FEATURE_TASKS = 5,          /* "tasks" */
  STROBO_FEATURE_PRIVACY = 6,        /* "privacy": no dynamic texts, tag values, command lines or user paths. */
  STROBO_FEATURE_ALLOCATIONS = 7,    /* "allocations": sampled with their stacks, and counted. */
  STROBO_FEATURE_MAIN_THREAD_IO = 8, /* "mainthreadio": a marker for each use of a file by the main thread. */
  STROBO_FEATURE_FILE_IO = 9,        /* "fileio": the same for all threads. */
  STROBO_FEATURE_MEMORY = 10,        /* "memory": counters of the resident size and of page faults. */
  STROBO_FEATURE_POWER = 11          /* "power": a counter of each processor package's energy. */
};

/* Adds a feature of the program's own, or finds it. It is off unless a profiler's options name it. */
STROBO_API strobo_status strobo_feature_define(const char* name, strobo_feature* feature, strobo_error* error);

/* The names of all features, for `index` from 0 until it gives NULL. `feature` may be NULL. */
STROBO_API const char* strobo_feature_at(size_t index, strobo_feature* feature);

/* Bit 0: annotations are being kept. Bit n: a running profiler has feature n. Use the two functions below. */
STROBO_API extern uint64_t strobo_activity;

STROBO_INLINE int strobo_feature_is_active(strobo_feature feature) {
  return (int)(STROBO_LOAD(uint64_t, &strobo_activity) >> (feature & 63) & 1);
}
STROBO_INLINE int strobo_is_active(void) { return (int)STROBO_EXPECT(strobo_feature_is_active(0), 0); }

/* ---- The flight recorder ---- */

typedef struct strobo_profiler strobo_profiler;

typedef enum strobo_mode {
  STROBO_MODE_WALL = 0,   /* Running and waiting threads. */
  STROBO_MODE_CPU = 1,    /* Running threads. */
  STROBO_MODE_STATES = 2, /* States alone, read without stopping the thread. */
  STROBO_MODE_TRACE = 3   /* Every call. It is not for a profiler's options: see strobo_profiler_start_trace. */
} strobo_mode;

typedef struct strobo_profiler_options {
  size_t size;
  int64_t interval_ns; /* From 100 us to 60 s. */
  strobo_mode mode;
  const char* threads;   /* Between commas: parts of names in any letter case, ids, or "main". NULL for all. */
  const char* features;  /* Between commas: "name" turns one on, and "-name" turns one off. */
  uint64_t ring_bytes;   /* From 256 KiB to 1 GiB. */
  const char* ring_file; /* If not NULL, this file is kept a recording of the ring, and survives SIGKILL. */
  int64_t save_gap_ns;   /* The least time between two requested saves. */
} strobo_profiler_options;
#define STROBO_PROFILER_DEFAULTS \
  {sizeof(strobo_profiler_options), 1000000, STROBO_MODE_WALL, NULL, NULL, 16 << 20, NULL, INT64_C(10000000000)}

/* `options` may be NULL, and need not outlast the call. */
STROBO_API strobo_status strobo_profiler_create(const strobo_profiler_options* options, strobo_profiler** profiler,
                                                strobo_error* error);
/* Stops it, and waits for the callbacks of its requested saves unless called from one. No other call on it may be in
 * progress. */
STROBO_API void strobo_profiler_destroy(strobo_profiler* profiler);

/* Start empties the ring. After stop the ring can still be saved. */
STROBO_API strobo_status strobo_profiler_start(strobo_profiler* profiler, strobo_error* error);
STROBO_API strobo_status strobo_profiler_stop(strobo_profiler* profiler, strobo_error* error);
STROBO_API strobo_status strobo_profiler_pause(strobo_profiler* profiler, strobo_error* error);
STROBO_API strobo_status strobo_profiler_resume(strobo_profiler* profiler, strobo_error* error);

typedef enum strobo_clock { STROBO_CLOCK_WALL = 0, STROBO_CLOCK_THREAD_CPU = 1, STROBO_CLOCK_DUAL = 2 } strobo_clock;

typedef struct strobo_trace_options {
  size_t size;
  strobo_clock clock;
  /* With -1 the trace stops when it has filled `ring_bytes`. Otherwise it is written to a copy of this descriptor as it
   * goes, has no such limit, and cannot be saved. */
  intptr_t stream;
} strobo_trace_options;
#define STROBO_TRACE_DEFAULTS {sizeof(strobo_trace_options), STROBO_CLOCK_WALL, -1}

/* As start, but it records every call in place of samples. `options` may be NULL. STROBO_WRONG_STATE while another
 * trace runs, or if nothing in the program reports calls. docs/tracing.md has the rest. */
STROBO_API strobo_status strobo_profiler_start_trace(strobo_profiler* profiler, const strobo_trace_options* options,
                                                     strobo_error* error);

typedef enum strobo_phase { STROBO_STOPPED = 0, STROBO_RUNNING = 1, STROBO_PAUSED = 2 } strobo_phase;

typedef struct strobo_profiler_info {
  size_t size;
  strobo_phase phase;
  strobo_mode mode;
  int64_t interval_ns;
  const char* threads;  /* Empty for all. It lasts as long as the profiler, as does the next. */
  const char* features; /* Those that are on, between commas. */
  uint64_t ring_bytes;
  uint64_t ring_position;   /* Where the next bytes go. */
  uint64_t ring_generation; /* How often the ring has wrapped. */
} strobo_profiler_info;

/* Set `info->size` first. */
STROBO_API strobo_status strobo_profiler_get_info(strobo_profiler* profiler, strobo_profiler_info* info,
                                                  strobo_error* error);

/* These save what was recorded since the instant `since_ns`, or everything for 0. The profiler runs on. */
STROBO_API strobo_status strobo_profiler_save(strobo_profiler* profiler, const char* path, int64_t since_ns,
                                              strobo_error* error);
STROBO_API strobo_status strobo_profiler_save_to_descriptor(strobo_profiler* profiler, intptr_t descriptor,
                                                            int64_t since_ns, strobo_error* error);
/* Give `*bytes` to strobo_free. */
STROBO_API strobo_status strobo_profiler_save_to_memory(strobo_profiler* profiler, void** bytes, size_t* size,
                                                        int64_t since_ns, strobo_error* error);
STROBO_API void strobo_free(void* bytes);

/* Called once, on a thread of Strobo's. `message` is empty for STROBO_OK. Every callback has the signal mask of the
 * thread that started its profiler, sampler or gather. */
typedef void (*strobo_done)(void* context, strobo_status status, const char* message);

typedef struct strobo_save_request {
  size_t size;
  const char* path;  /* It is copied. */
  int64_t before_ns; /* So much time before the request; 0 for all. */
  int64_t after_ns;  /* The save waits so long, to include what follows. */
  strobo_done done;  /* May be NULL. */
  void* context;
} strobo_save_request;
#define STROBO_SAVE_REQUEST_DEFAULTS {sizeof(strobo_save_request), NULL, 0, 0, NULL, NULL}

/* Async-signal-safe, and never waits. STROBO_LIMIT while another is pending, or within `save_gap_ns` of the last. */
STROBO_API strobo_status strobo_profiler_request_save(strobo_profiler* profiler, const strobo_save_request* request,
                                                      strobo_error* error);

typedef struct strobo_gather_request {
  size_t size;
  const char* path;
  const intptr_t* descriptors; /* Pipes or sockets, to each of which one child saves. Strobo takes copies. */
  size_t descriptor_count;
  int64_t since_ns;
  int64_t timeout_ns;
  strobo_done done; /* STROBO_TIMEOUT if a child's recording was late or cut. The file has all the rest. */
  void* context;
} strobo_gather_request;
#define STROBO_GATHER_REQUEST_DEFAULTS \
  {sizeof(strobo_gather_request), NULL, NULL, 0, 0, INT64_C(5000000000), NULL, NULL}

/* Joins this profiler's recording and the children's in one file. Returns without waiting for them. */
STROBO_API strobo_status strobo_profiler_gather(strobo_profiler* profiler, const strobo_gather_request* request,
                                                strobo_error* error);

/* ---- Control from outside ---- */

typedef struct strobo_control_options {
  size_t size;
  const char* folder; /* For the socket. With NULL it is STROBO_CONTROL_DIR, or else /tmp/strobo-UID. */
  const strobo_profiler_options* recorder; /* If not NULL, a flight recorder starts, for callers to save. */
  int this_process_only;                   /* Otherwise a forked child listens too, with a recorder of its own. */
} strobo_control_options;
#define STROBO_CONTROL_DEFAULTS {sizeof(strobo_control_options), NULL, NULL, 0}

/* Lets this user and root profile the process with `strobo ctl`, `record --pid`, `top` and `serve`. `options` may be
 * NULL. docs/control.md has the rest. */
STROBO_API strobo_status strobo_control_listen(const strobo_control_options* options, strobo_error* error);
/* Ends that, and every profile that a caller has started. Not for a runtime's callback. */
STROBO_API void strobo_control_close(void);

/* ---- States ---- */

typedef uint32_t strobo_state;
enum {
  STROBO_STATE_NONE = 0,
  STROBO_STATE_SCRIPT = 1,
  STROBO_STATE_GC = 2,
  STROBO_STATE_COMPILER = 3,
  STROBO_STATE_EXTERNAL = 4,
  STROBO_STATE_IDLE = 5,
  STROBO_STATE_COUNT = 64 /* All states are below this. */
};

/* Adds a state of the program's own, or finds it. */
STROBO_API strobo_status strobo_state_define(const char* name, strobo_state* state, strobo_error* error);

/* Fills `ns_by_state` with the time that a thread, or all for 0, spent in each state in the last `window_ns`. */
STROBO_API strobo_status strobo_profiler_recent_states(strobo_profiler* profiler, uint64_t thread_id, int64_t window_ns,
                                                       int64_t ns_by_state[STROBO_STATE_COUNT], strobo_error* error);

/* ---- Annotations ----
 * Texts are copied, and cut to 255 bytes; a field's text to 4,096. A thread's first annotation registers it. */

typedef struct strobo_text {
  const char* data;
  size_t size;
} strobo_text;

STROBO_INLINE strobo_text strobo_text_of(const char* string) {
  const strobo_text text = {string, string ? strlen(string) : 0};
  return text;
}

/* Holds one label, tag, state, event, span, frame or task from its begin to its end. Keep it on the stack of the
 * function that it is about. Scopes end in the reverse order of their beginning, on the same thread. Ending one also
 * ends any that a longjmp has left open inside it. The fields are Strobo's. */
typedef struct strobo_scope {
  struct strobo_scope_stack* stack;
  uint32_t top;
  strobo_state state;
} strobo_scope;

/* A frame in the stack. `text` is for what changes from call to call. */
STROBO_API void strobo_label_begin(strobo_scope* scope, strobo_text name, strobo_text category, strobo_text text);
/* A key and a value on each sample. */
STROBO_API void strobo_tag_begin(strobo_scope* scope, strobo_text key, strobo_text value);
STROBO_API void strobo_state_begin(strobo_scope* scope, strobo_state state);
/* An event loop is busy with an event that has waited since `queued_ns`, or since now for 0. */
STROBO_API void strobo_event_begin(strobo_scope* scope, int64_t queued_ns);
/* Ends those four. */
STROBO_API void strobo_scope_end(strobo_scope* scope);

typedef enum strobo_field_type {
  STROBO_FIELD_INTEGER = 0,
  STROBO_FIELD_REAL = 1,
  STROBO_FIELD_TEXT = 2,
  STROBO_FIELD_FLAG = 3,     /* In `integer`, as are the next two. */
  STROBO_FIELD_DURATION = 4, /* Nanoseconds. */
  STROBO_FIELD_BYTES = 5
} strobo_field_type;

typedef struct strobo_field {
  strobo_text name;
  strobo_field_type type;
  int64_t integer;
  double real;
  strobo_text text;
} strobo_field;

typedef struct strobo_backtrace strobo_backtrace;

/* The calling thread's stack and labels, now. NULL while no profiler runs. */
STROBO_API strobo_backtrace* strobo_backtrace_take(void);
STROBO_API void strobo_backtrace_free(strobo_backtrace* backtrace);

typedef struct strobo_track strobo_track;

/* A timeline with a clock of its own. `ticks_per_second` may be 0 if two calibrations come before the first span. */
STROBO_API strobo_status strobo_track_create(const char* name, double ticks_per_second, strobo_track** track,
                                             strobo_error* error);
STROBO_API void strobo_track_destroy(strobo_track* track);
/* The track's clock read `ticks` at the instant `time_ns`. Repeat it now and then, to follow drift. */
STROBO_API void strobo_track_calibrate(strobo_track* track, uint64_t ticks, int64_t time_ns);
STROBO_API void strobo_track_span(strobo_track* track, strobo_text name, uint64_t start_ticks, uint64_t end_ticks);

typedef struct strobo_marker_details {
  size_t size;
  strobo_text category;
  const strobo_field* fields; /* At most 32 are kept. */
  size_t field_count;
  int64_t start_ns;                  /* If not 0, the marker is a span from this instant. */
  int64_t end_ns;                    /* Its instant or its end; 0 for now. */
  int with_stack;                    /* Attach the calling thread's stack, */
  const strobo_backtrace* backtrace; /* or this one. */
} strobo_marker_details;
#define STROBO_MARKER_DEFAULTS {sizeof(strobo_marker_details), {NULL, 0}, NULL, 0, 0, 0, 0, NULL}

/* `details` may be NULL. */
STROBO_API void strobo_marker(strobo_text name, const strobo_marker_details* details);

STROBO_API void strobo_counter(strobo_text name, double value);

/* Travels with a piece of work from its post to its run. The fields are Strobo's. */
typedef struct strobo_task {
  uint64_t id;
  int64_t posted_ns;
  uint64_t poster;
} strobo_task;

STROBO_API void strobo_task_post(strobo_task* task, strobo_text name);

STROBO_API void strobo_span_begin(strobo_scope* scope, strobo_text name);
STROBO_API void strobo_frame_begin(strobo_scope* scope, uint64_t number);
STROBO_API void strobo_task_begin(strobo_scope* scope, const strobo_task* task, strobo_text name);
/* Ends those three. `details` may be NULL; its times are not used. */
STROBO_API void strobo_span_end(strobo_scope* scope, const strobo_marker_details* details);

/* ---- Scheduled sampling ---- */

typedef struct strobo_module {
  uint64_t base;        /* The address at which the file's first byte is mapped. */
  const char* build_id; /* In hexadecimal; empty if it has none. */
  const char* path;
} strobo_module;

typedef struct strobo_frame {
  uint64_t address; /* Inside the interrupted instruction, or inside a caller's call. */
  int32_t module;   /* An index into the burst's modules, or -1. */
} strobo_frame;

typedef struct strobo_sample {
  const strobo_frame* frames; /* Innermost first. None if no stack could be taken. */
  size_t frame_count;
  uint32_t count; /* How many equal samples it stands for. */
  int whole;      /* The frames reach the thread's entry point without a gap. */
} strobo_sample;

typedef struct strobo_burst {
  const struct strobo_burst* next;
  uint64_t thread_id;
  const strobo_module* modules;
  size_t module_count;
  const strobo_sample* samples;
  size_t sample_count;
  int64_t duration_ns; /* From the first sample's start to the last one's end. */
  int64_t period_ns;
} strobo_burst;

typedef struct strobo_sampler strobo_sampler;

typedef struct strobo_sampler_options {
  size_t size;
  int64_t initial_delay_ns;
  uint32_t bursts;
  int64_t burst_interval_ns; /* From start to start. */
  uint32_t samples_per_burst;
  int64_t sampling_interval_ns;
  int keep_order; /* Otherwise equal stacks are merged. */
  /* Called once for each start, on a thread of Strobo's, with the complete bursts or NULL. They last until it returns.
   * Without it, they go to strobo_bursts_take. */
  void (*done)(void* context, const strobo_burst* bursts);
  void* context;
} strobo_sampler_options;
#define STROBO_SAMPLER_DEFAULTS \
  {sizeof(strobo_sampler_options), 0, 1, INT64_C(10000000000), 300, 100000000, 0, NULL, NULL}

STROBO_API strobo_status strobo_sampler_create(uint64_t thread_id, const strobo_sampler_options* options,
                                               strobo_sampler** sampler, strobo_error* error);
/* Stops it, and waits for its callback unless called from there. */
STROBO_API void strobo_sampler_destroy(strobo_sampler* sampler);
STROBO_API strobo_status strobo_sampler_start(strobo_sampler* sampler, strobo_error* error);
/* Returns at once. The burst in progress is dropped. */
STROBO_API void strobo_sampler_stop(strobo_sampler* sampler);

/* Empties the store of pending bursts, oldest first. Give the result to strobo_bursts_free. */
STROBO_API const strobo_burst* strobo_bursts_take(void);
STROBO_API void strobo_bursts_free(const strobo_burst* bursts);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming,bugprone-dynamic-static-initializers) */

#include <strobo/inline.h>

#endif
