#include "library/table.h"

#include <cstdlib>

#include "library/backtrace.h"
#include "library/bursts.h"
#include "library/code.h"
#include "library/control.h"
#include "library/environment.h"
#include "library/fibers.h"
#include "library/gather.h"
#include "library/heap_sampler.h"
#include "library/markers.h"
#include "library/process.h"
#include "library/profiler.h"
#include "library/runtimes.h"
#include "library/sampler.h"
#include "library/tracer.h"
#include "library/track.h"
#include "platform/hosting.h"
#include "recorder/activity.h"

namespace strobo::library {
namespace {

// A member function as the table wants it, which refuses a null handle.
template <auto kFunction>
struct Method;

template <typename Class, typename... Arguments, strobo_status (Class::*kFunction)(Error, Arguments...)>
struct Method<kFunction> {
  static strobo_status call(typename Class::Handle* handle, Arguments... arguments, strobo_error* error) {
    if (handle == nullptr) return Error(error).invalid("The handle is NULL.");
    return (static_cast<Class*>(handle)->*kFunction)(Error(error), arguments...);
  }
};

template <typename Class>
void destroy(typename Class::Handle* handle) {
  const platform::Uncancelled uncancelled;
  unmake(static_cast<Class*>(handle));
}

constexpr Table kTable = {
    .attach =
        [](uint64_t* flags) {
          watch_forks();
          recorder::activity.attach(flags);
          platform::outside_loader(start_from_environment);
        },
    .find_own_scopes = find_own_scopes,
    .configure = configure,
    .thread_register = register_thread,
    .feature_define = define_feature,
    .feature_at = feature_at,
    .state_define = define_state,
    .profiler_create = Profiler::create,
    .profiler_destroy = destroy<Profiler>,
    .profiler_start = Method<&Profiler::start>::call,
    .profiler_stop = Method<&Profiler::stop>::call,
    .profiler_pause = Method<&Profiler::pause>::call,
    .profiler_resume = Method<&Profiler::resume>::call,
    .profiler_get_info = Method<&Profiler::get_info>::call,
    .profiler_save = Method<&Profiler::save>::call,
    .profiler_save_to_descriptor = Method<&Profiler::save_to_descriptor>::call,
    .profiler_save_to_memory = Method<&Profiler::save_to_memory>::call,
    .profiler_request_save = Method<&Profiler::request_save>::call,
    .profiler_gather = Method<&Profiler::gather>::call,
    .profiler_recent_states = Method<&Profiler::recent_states>::call,
    .free = free_block,
    .event_begin = begin_event,
    .span_begin = begin_span,
    .frame_begin = begin_frame,
    .task_begin = begin_task,
    .span_end = end_span,
    .marker = mark,
    .counter = set_counter,
    .task_post = post_task,
    .backtrace_take = take_backtrace,
    .track_create = Track::create,
    .track_destroy = destroy<Track>,
    .track_calibrate =
        [](strobo_track* track, uint64_t ticks, int64_t time) {
          if (track != nullptr) static_cast<Track*>(track)->calibrate(ticks, time);
        },
    .track_span =
        [](strobo_scope_stack* stack, strobo_track* track, strobo_text name, uint64_t start, uint64_t end) {
          if (track != nullptr) static_cast<Track*>(track)->add_span(*stack, name, start, end);
        },
    .sampler_create = Sampler::create,
    .sampler_destroy = destroy<Sampler>,
    .sampler_start = Method<&Sampler::start>::call,
    .sampler_stop =
        [](strobo_sampler* sampler) {
          if (sampler != nullptr) static_cast<Sampler*>(sampler)->stop();
        },
    .bursts_take = take_pending_bursts,
    .bursts_free = free_bursts,
    .profiler_start_trace = Method<&Profiler::start_trace>::call,
    .runtime_register = register_runtime,
    .runtime_unregister = unregister_runtime,
    .function_define = define_function,
    .script_attach = attach_script,
    .script_detach = detach_script,
    .code_created = create_code,
    .code_moved = move_code,
    .code_removed = remove_code,
    .fiber_create = create_fiber,
    .fiber_destroy = destroy_fiber,
    .fiber_switch = switch_fiber,
    .trace_enter = enter_traced_call,
    .trace_resume = resume_traced_call,
    .trace_exit = exit_traced_call,
    .heap_allocated = note_runtime_allocation,
    .heap_moved = note_runtime_move,
    .heap_freed = note_runtime_release,
    .control_listen = control_listen,
    .control_close = control_close,
    .native_enter = entry_hook,
    .native_exit = exit_hook,
};

}  // namespace

const Table* own_table(size_t size) { return size <= sizeof kTable ? &kTable : nullptr; }

}  // namespace strobo::library
