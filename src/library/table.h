// The functions through which every copy of the library in a process reaches the one that does the work.
//
// Copies of different releases meet here, so entries are only ever added at the end. Those with no comment are as in
// the public headers. `stack` is the calling thread's. `caller` is the stack pointer of the program's function that
// made the call.
#pragma once

#include <strobo/runtime.h>

namespace strobo::library {

struct Table {
  // Keeps a copy's `strobo_activity` true, and starts the profiler that the environment asks for.
  void (*attach)(uint64_t* activity);
  // Sets a copy's `strobo_own_scopes`, and clears it when the thread ends.
  strobo_scope_stack* (*find_own_scopes)(strobo_scope_stack** holder);

  decltype(&strobo_configure) configure;
  decltype(&strobo_thread_register) thread_register;
  decltype(&strobo_feature_define) feature_define;
  decltype(&strobo_feature_at) feature_at;
  decltype(&strobo_state_define) state_define;

  decltype(&strobo_profiler_create) profiler_create;
  decltype(&strobo_profiler_destroy) profiler_destroy;
  decltype(&strobo_profiler_start) profiler_start;
  decltype(&strobo_profiler_stop) profiler_stop;
  decltype(&strobo_profiler_pause) profiler_pause;
  decltype(&strobo_profiler_resume) profiler_resume;
  decltype(&strobo_profiler_get_info) profiler_get_info;
  decltype(&strobo_profiler_save) profiler_save;
  decltype(&strobo_profiler_save_to_descriptor) profiler_save_to_descriptor;
  decltype(&strobo_profiler_save_to_memory) profiler_save_to_memory;
  decltype(&strobo_profiler_request_save) profiler_request_save;
  decltype(&strobo_profiler_gather) profiler_gather;
  decltype(&strobo_profiler_recent_states) profiler_recent_states;
  decltype(&strobo_free) free;  // Also for a backtrace.

  void (*event_begin)(strobo_scope_stack* stack, int64_t queued_ns);
  void (*span_begin)(strobo_scope_stack* stack, strobo_text name);
  void (*frame_begin)(strobo_scope_stack* stack, uint64_t number);
  void (*task_begin)(strobo_scope_stack* stack, const strobo_task* task, strobo_text name);
  // Writes the marker of the span that begins at `offset`.
  void (*span_end)(strobo_scope_stack* stack, uint32_t offset, const strobo_marker_details* details, uintptr_t caller);
  void (*marker)(strobo_scope_stack* stack, strobo_text name, const strobo_marker_details* details, uintptr_t caller);
  void (*counter)(strobo_scope_stack* stack, strobo_text name, double value);
  void (*task_post)(strobo_scope_stack* stack, strobo_task* task, strobo_text name);
  strobo_backtrace* (*backtrace_take)(strobo_scope_stack* stack, uintptr_t caller);

  decltype(&strobo_track_create) track_create;
  decltype(&strobo_track_destroy) track_destroy;
  decltype(&strobo_track_calibrate) track_calibrate;
  void (*track_span)(strobo_scope_stack* stack, strobo_track* track, strobo_text name, uint64_t start, uint64_t end);

  decltype(&strobo_sampler_create) sampler_create;
  decltype(&strobo_sampler_destroy) sampler_destroy;
  decltype(&strobo_sampler_start) sampler_start;
  decltype(&strobo_sampler_stop) sampler_stop;
  decltype(&strobo_bursts_take) bursts_take;
  decltype(&strobo_bursts_free) bursts_free;

  decltype(&strobo_profiler_start_trace) profiler_start_trace;
  decltype(&strobo_runtime_register) runtime_register;
  decltype(&strobo_runtime_unregister) runtime_unregister;
  decltype(&strobo_function_define) function_define;
  decltype(&strobo_script_attach) script_attach;
  decltype(&strobo_script_detach) script_detach;
  decltype(&strobo_code_created) code_created;
  decltype(&strobo_code_moved) code_moved;
  decltype(&strobo_code_removed) code_removed;
  decltype(&strobo_fiber_create) fiber_create;
  decltype(&strobo_fiber_destroy) fiber_destroy;
  strobo_fiber* (*fiber_switch)(strobo_scope_stack* stack, strobo_fiber* fiber);
  decltype(&strobo_trace_enter) trace_enter;
  decltype(&strobo_trace_resume) trace_resume;
  decltype(&strobo_trace_exit) trace_exit;
  void (*heap_allocated)(const void* object, size_t size, uintptr_t caller);
  decltype(&strobo_heap_moved) heap_moved;
  decltype(&strobo_heap_freed) heap_freed;

  decltype(&strobo_control_listen) control_listen;
  decltype(&strobo_control_close) control_close;

  // The hooks of -finstrument-functions. They must be reached by a jump.
  void (*native_enter)(void* function, void* returns_to);
  void (*native_exit)(void* function, void* returns_to);
};

// That of the copy which does the work. Not for the agent's code.
const Table& working_table();

// Null if this one is shorter than `size`.
const Table* own_table(size_t size);

}  // namespace strobo::library
