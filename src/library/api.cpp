// The exported functions. Each passes its call to the process's one working copy of the library (table.h).
#include <strobo/runtime.h>

#include <atomic>
#include <cstring>

#include "library/table.h"
#include "platform/clock.h"
#include "platform/compiler.h"
#include "platform/hosting.h"
#include "platform/library_thread.h"
#include "processor.h"

uint64_t strobo_activity = 0;

// A DLL cannot export a thread's variable.
#ifdef _WIN32
namespace {
STROBO_THREAD_LOCAL strobo::platform::PerThread<strobo_scope_stack*> own_scopes;
}
#define strobo_own_scopes (*own_scopes)
#elif defined(__GLIBC__)
[[gnu::tls_model("initial-exec")]] __thread strobo_scope_stack* strobo_own_scopes = nullptr;
#else
__thread strobo_scope_stack* strobo_own_scopes = nullptr;
#endif

extern "C" STROBO_API const strobo::library::Table* strobo_library_table(size_t size);

namespace {

using strobo::library::Table;
namespace platform = strobo::platform;

// Threads that race to find it all find the same.
std::atomic<const Table*> found_table{nullptr};

const Table* table_of(const char* getter) {
  const auto get = reinterpret_cast<decltype(&strobo_library_table)>(platform::find_exported(getter));
  return get != nullptr ? get(sizeof(Table)) : nullptr;
}

[[gnu::noinline]] const Table& find_table() {
  const platform::Uncancelled uncancelled;
  platform::prepare_clock();
  const Table* table = table_of("strobo_agent_table");
  if (table == nullptr) table = table_of("strobo_library_table");
  if (table == nullptr) table = strobo::library::own_table(sizeof(Table));
  if (found_table.exchange(table) == nullptr) table->attach(&strobo_activity);
  return *table;
}

const Table& table() {
  const Table* table = found_table.load(std::memory_order_acquire);
  return table != nullptr ? *table : find_table();
}

// Before the program's own constructors, where the library is linked statically.
// It stays, since the working copy keeps the addresses of its variables.
STROBO_AT_LOAD(load) {
  platform::stay_loaded();
  platform::outside_loader([] { table(); });
}

strobo_scope_stack* own_scopes_or_new() {
  return strobo_own_scopes != nullptr ? strobo_own_scopes : strobo_find_own_scopes();
}

strobo_scope_stack* own_stack() {
  if (strobo_is_active() == 0) return nullptr;
  return own_scopes_or_new();
}

// Whether the scope is being kept.
bool clear(strobo_scope* scope) {
  if (scope != nullptr) *scope = {};
  return scope != nullptr && strobo_is_active() != 0;
}

strobo_scope_stack* open(strobo_scope* scope) { return clear(scope) ? strobo_inline_open(scope) : nullptr; }

strobo_text checked(strobo_text text) { return text.data != nullptr ? text : strobo_text{}; }

}  // namespace

const Table& strobo::library::working_table() { return table(); }

// For the other copies in a process with no agent. The loader gives them all the same one.
const Table* strobo_library_table(size_t size) { return strobo::library::own_table(size); }

strobo_status strobo_configure(const strobo_config* config, strobo_error* error) {
  return table().configure(config, error);
}

int64_t strobo_now() { return platform::now(); }

uint64_t strobo_thread_id() { return platform::own_thread_id(); }

strobo_status strobo_thread_register(const char* name, strobo_error* error) {
  return table().thread_register(name, error);
}

strobo_status strobo_feature_define(const char* name, strobo_feature* feature, strobo_error* error) {
  return table().feature_define(name, feature, error);
}

const char* strobo_feature_at(size_t index, strobo_feature* feature) { return table().feature_at(index, feature); }

strobo_status strobo_state_define(const char* name, strobo_state* state, strobo_error* error) {
  return table().state_define(name, state, error);
}

strobo_status strobo_control_listen(const strobo_control_options* options, strobo_error* error) {
  return table().control_listen(options, error);
}

void strobo_control_close() { table().control_close(); }

strobo_status strobo_profiler_create(const strobo_profiler_options* options, strobo_profiler** profiler,
                                     strobo_error* error) {
  return table().profiler_create(options, profiler, error);
}

void strobo_profiler_destroy(strobo_profiler* profiler) { table().profiler_destroy(profiler); }

strobo_status strobo_profiler_start(strobo_profiler* profiler, strobo_error* error) {
  return table().profiler_start(profiler, error);
}

strobo_status strobo_profiler_stop(strobo_profiler* profiler, strobo_error* error) {
  return table().profiler_stop(profiler, error);
}

strobo_status strobo_profiler_pause(strobo_profiler* profiler, strobo_error* error) {
  return table().profiler_pause(profiler, error);
}

strobo_status strobo_profiler_resume(strobo_profiler* profiler, strobo_error* error) {
  return table().profiler_resume(profiler, error);
}

strobo_status strobo_profiler_get_info(strobo_profiler* profiler, strobo_profiler_info* info, strobo_error* error) {
  return table().profiler_get_info(profiler, info, error);
}

strobo_status strobo_profiler_save(strobo_profiler* profiler, const char* path, int64_t since_ns, strobo_error* error) {
  return table().profiler_save(profiler, path, since_ns, error);
}

strobo_status strobo_profiler_save_to_descriptor(strobo_profiler* profiler, intptr_t descriptor, int64_t since_ns,
                                                 strobo_error* error) {
  return table().profiler_save_to_descriptor(profiler, descriptor, since_ns, error);
}

strobo_status strobo_profiler_save_to_memory(strobo_profiler* profiler, void** bytes, size_t* size, int64_t since_ns,
                                             strobo_error* error) {
  return table().profiler_save_to_memory(profiler, bytes, size, since_ns, error);
}

void strobo_free(void* bytes) { table().free(bytes); }

// SIGNAL-SAFE: whoever has a profiler has found the table.
strobo_status strobo_profiler_request_save(strobo_profiler* profiler, const strobo_save_request* request,
                                           strobo_error* error) {
  const Table* table = found_table.load(std::memory_order_acquire);
  return table != nullptr ? table->profiler_request_save(profiler, request, error) : STROBO_WRONG_STATE;
}

strobo_status strobo_profiler_gather(strobo_profiler* profiler, const strobo_gather_request* request,
                                     strobo_error* error) {
  return table().profiler_gather(profiler, request, error);
}

strobo_status strobo_profiler_recent_states(strobo_profiler* profiler, uint64_t thread_id, int64_t window_ns,
                                            int64_t* ns_by_state, strobo_error* error) {
  return table().profiler_recent_states(profiler, thread_id, window_ns, ns_by_state, error);
}

strobo_scope_stack* strobo_find_own_scopes() {
  return strobo_own_scopes != nullptr ? strobo_own_scopes : table().find_own_scopes(&strobo_own_scopes);
}

void strobo_label_begin(strobo_scope* scope, strobo_text name, strobo_text category, strobo_text text) {
  const uintptr_t sp = STROBO_CALLERS_SP() + platform::kStackBytesOfThreeTexts;
  const auto call = reinterpret_cast<uintptr_t>(STROBO_RETURN_ADDRESS()) - 1;
  if (clear(scope)) strobo_inline_label(scope, checked(name), checked(category), checked(text), sp, call);
}

void strobo_tag_begin(strobo_scope* scope, strobo_text key, strobo_text value) {
  if (clear(scope)) strobo_inline_tag(scope, checked(key), checked(value));
}

void strobo_state_begin(strobo_scope* scope, strobo_state state) {
  if (clear(scope)) strobo_inline_state(scope, state);
}

void strobo_event_begin(strobo_scope* scope, int64_t queued_ns) {
  if (strobo_scope_stack* stack = open(scope)) table().event_begin(stack, queued_ns);
}

void strobo_scope_end(strobo_scope* scope) {
  if (scope == nullptr) return;
  strobo_inline_end(scope);
  scope->stack = nullptr;
}

void strobo_span_begin(strobo_scope* scope, strobo_text name) {
  if (strobo_scope_stack* stack = open(scope)) table().span_begin(stack, checked(name));
}

void strobo_frame_begin(strobo_scope* scope, uint64_t number) {
  if (strobo_scope_stack* stack = open(scope)) table().frame_begin(stack, number);
}

void strobo_task_begin(strobo_scope* scope, const strobo_task* task, strobo_text name) {
  if (strobo_scope_stack* stack = open(scope)) table().task_begin(stack, task, checked(name));
}

void strobo_span_end(strobo_scope* scope, const strobo_marker_details* details) {
  if (scope == nullptr || scope->stack == nullptr) return;
  if (scope->stack == strobo_own_scopes) table().span_end(scope->stack, scope->top, details, STROBO_CALLERS_SP());
  strobo_inline_end(scope);
  scope->stack = nullptr;
}

void strobo_marker(strobo_text name, const strobo_marker_details* details) {
  if (strobo_scope_stack* stack = own_stack()) table().marker(stack, checked(name), details, STROBO_CALLERS_SP());
}

void strobo_counter(strobo_text name, double value) {
  if (strobo_scope_stack* stack = own_stack()) table().counter(stack, checked(name), value);
}

void strobo_task_post(strobo_task* task, strobo_text name) {
  if (task == nullptr) return;
  *task = {};
  if (strobo_scope_stack* stack = own_stack()) table().task_post(stack, task, checked(name));
}

strobo_backtrace* strobo_backtrace_take() {
  strobo_scope_stack* stack = own_stack();
  return stack != nullptr ? table().backtrace_take(stack, STROBO_CALLERS_SP()) : nullptr;
}

void strobo_backtrace_free(strobo_backtrace* backtrace) { table().free(backtrace); }

strobo_status strobo_track_create(const char* name, double ticks_per_second, strobo_track** track,
                                  strobo_error* error) {
  return table().track_create(name, ticks_per_second, track, error);
}

void strobo_track_destroy(strobo_track* track) { table().track_destroy(track); }

void strobo_track_calibrate(strobo_track* track, uint64_t ticks, int64_t time_ns) {
  table().track_calibrate(track, ticks, time_ns);
}

void strobo_track_span(strobo_track* track, strobo_text name, uint64_t start_ticks, uint64_t end_ticks) {
  if (strobo_scope_stack* stack = own_stack()) table().track_span(stack, track, checked(name), start_ticks, end_ticks);
}

strobo_status strobo_sampler_create(uint64_t thread_id, const strobo_sampler_options* options, strobo_sampler** sampler,
                                    strobo_error* error) {
  return table().sampler_create(thread_id, options, sampler, error);
}

void strobo_sampler_destroy(strobo_sampler* sampler) { table().sampler_destroy(sampler); }

strobo_status strobo_sampler_start(strobo_sampler* sampler, strobo_error* error) {
  return table().sampler_start(sampler, error);
}

void strobo_sampler_stop(strobo_sampler* sampler) { table().sampler_stop(sampler); }

const strobo_burst* strobo_bursts_take() { return table().bursts_take(); }

void strobo_bursts_free(const strobo_burst* bursts) { table().bursts_free(bursts); }

strobo_status strobo_profiler_start_trace(strobo_profiler* profiler, const strobo_trace_options* options,
                                          strobo_error* error) {
  return table().profiler_start_trace(profiler, options, error);
}

strobo_status strobo_runtime_register(const strobo_runtime_hooks* hooks, strobo_runtime** runtime,
                                      strobo_error* error) {
  return table().runtime_register(hooks, runtime, error);
}

void strobo_runtime_unregister(strobo_runtime* runtime) { table().runtime_unregister(runtime); }

strobo_function strobo_function_define(strobo_text name, strobo_text file, uint32_t line) {
  return table().function_define(name, file, line);
}

strobo_status strobo_script_attach(const strobo_script_source* source, strobo_script** script, strobo_error* error) {
  return table().script_attach(source, script, error);
}

void strobo_script_detach(strobo_script* script) { table().script_detach(script); }

strobo_status strobo_code_created(const strobo_code* code, strobo_error* error) {
  return table().code_created(code, error);
}

void strobo_code_moved(const void* from, const void* to) { table().code_moved(from, to); }

void strobo_code_removed(const void* start, size_t length) { table().code_removed(start, length); }

strobo_fiber* strobo_fiber_create() { return table().fiber_create(); }

void strobo_fiber_destroy(strobo_fiber* fiber) { table().fiber_destroy(fiber); }

// Also while no profiler runs, so that one started later finds the right fiber.
strobo_fiber* strobo_fiber_switch(strobo_fiber* fiber) {
  strobo_scope_stack* stack = own_scopes_or_new();
  return stack != nullptr ? table().fiber_switch(stack, fiber) : nullptr;
}

void strobo_trace_enter(strobo_function function, uintptr_t call) { table().trace_enter(function, call); }

void strobo_trace_resume(strobo_function function, uintptr_t call) { table().trace_resume(function, call); }

void strobo_trace_exit(uintptr_t call) { table().trace_exit(call); }

void strobo_heap_allocated(const void* object, size_t size) {
  if (strobo_feature_is_active(STROBO_FEATURE_ALLOCATIONS) != 0)
    table().heap_allocated(object, size, STROBO_CALLERS_SP());
}

void strobo_heap_moved(const void* from, const void* to) { table().heap_moved(from, to); }

void strobo_heap_freed(const void* object) { table().heap_freed(object); }
