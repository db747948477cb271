// A native call that ends by `longjmp`, or by an exception in code from Clang, reports no exit. The stack pointer and
// the return address of the next event show that it is over.
#include "library/tracer.h"

#include <cstring>
#include "library/backtrace.h"
#include "library/markers.h"
#include "library/process.h"
#include "platform/compiler.h"
#include "platform/redirection.h"
#include "processor.h"
#include "recorder/instance.h"
#include "recorder/process_space.h"

namespace strobo::library {
namespace {

using format::Calls;
using platform::CallerLink;
using recorder::Annotations;
using recorder::core;
using recorder::ThreadTrace;
using recorder::tracing;
using Call = ThreadTrace::Call;

STROBO_THREAD_LOCAL platform::PerThread<strobo_scope_stack*> own_scopes;

constexpr auto kLoadWord = [](uint64_t address) { return unwind::load_word(address); };

class Tracer {
 public:
  explicit Tracer(Annotations& annotations)
      : annotations_(annotations), trace_(annotations.trace), own_(trace_.own), life_(annotations.thread->life) {}

  template <typename Work>
  void run(uint32_t run, Work work) {
    const recorder::SinkMask sink = recorder::sink_bit(tracing.sink.load(std::memory_order_relaxed));
    if ((life_.sinks.load(std::memory_order_relaxed) & sink) == 0) run = 0;
    if (own_.is_busy) return count_dropped();
    own_.is_busy = true;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (own_.run != run) begin(run);
    if (run != 0) work(*this);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    own_.is_busy = false;
  }

  void enter_script(Calls::Event kind, strobo_function function, uint64_t key) {
    push(kind, {.frame = format::ScriptFrame{function}.packed(), .sp = own_.depth != 0 ? top().sp : 0, .key = key});
  }

  void exit_script(uint64_t key) {
    for (uint32_t depth = own_.depth; depth-- > 0;) {
      if (!own_.calls[depth].is_native && own_.calls[depth].key == key) return pop_to(depth);
    }
  }

  void enter_native(const Call& call, CallerLink link) {
    pop_below(call.sp);
    if (own_.depth == 0 || !is_called_from(top(), call, link)) find_caller(call, link);
    note_module(call.frame);
    push(Calls::kEnter, call);
  }

  // If the report is the function's last jump, `sp` is its caller's.
  void exit_native(uint64_t function, uint64_t sp, bool is_last_jump) {
    if (own_.depth == 0) walk(sp, 0);
    pop_below(sp);
    const bool is_on_stack = life_.stack.contains(sp);
    if (own_.depth == 0 || (is_on_stack && (is_last_jump || (own_.depth == ThreadTrace::kDeepest && sp < top().sp))))
      return;
    for (uint32_t depth = own_.depth; depth-- > 0;) {
      const Call& open = own_.calls[depth];
      if (is_on_stack ? open.sp != top().sp : life_.stack.contains(open.sp)) return;
      if (open.frame == function) return pop_to(depth);
    }
  }

  void pop_to(uint32_t depth) {
    for (; own_.depth > depth; --own_.depth) add(Calls::kExit, 0);
  }

 private:
  const Call& top() const { return own_.calls[own_.depth - 1]; }

  [[gnu::noinline]] void begin(uint32_t run) {
    trace_.empty(core->output);
    own_.run = run;
    own_.depth = 0;
    own_.modules = {};
    own_.has_cpu_clock = tracing.clock.load() != format::TraceClock::kWall;
    if (run != 0 && tracing.measured_run.exchange(run) != run) measure(run);
    trace_.begin(run, life_.key);
  }

  // The best of a few rounds, each of which fills and encodes one batch.
  void measure(uint32_t run) {
    int64_t least = platform::kNever;
    for (int round = 0; round < 4; ++round) {
      trace_.begin(run, 0);
      const int64_t began = platform::now();
      for (uint64_t key = 0; key < ThreadTrace::kMostEvents / 2; ++key) {
        enter_script(Calls::kEnter, 0, key);
        exit_script(key);
      }
      trace_.empty(core->output);
      least = std::min(least, platform::now() - began);
    }
    core->output.write(
        recorder::sink_bit(tracing.sink.load()),
        format::TraceState{static_cast<uint64_t>(platform::now()), least * 1000 / ThreadTrace::kMostEvents});
  }

  void add(Calls::Event kind, uint64_t frame) {
    if (trace_.is_full()) {
      trace_.empty(core->output);
      own_.modules = {};
    }
    const int64_t cpu = own_.has_cpu_clock ? platform::own_cpu_time() : 0;
    trace_.add(kind, frame, annotations_.clock.now(), cpu);
  }

  void push(Calls::Event kind, const Call& call) {
    if (own_.depth == ThreadTrace::kDeepest) return count_dropped();
    own_.calls[own_.depth++] = call;
    add(kind, call.frame);
  }

  static void count_dropped() {
    core->output.count(recorder::sink_bit(tracing.sink.load()), &recorder::Sink::dropped_calls);
  }

  // Calls that are deeper than `sp`, or on a stack that the thread has left, are over.
  void pop_below(uint64_t sp) {
    while (own_.depth != 0 && (top().sp < sp || top().sp > life_.stack.high) && top().sp != 0 &&
           life_.stack.contains(sp)) {
      pop_to(own_.depth - 1);
    }
  }

  bool is_called_from(const Call& caller, const Call& call, CallerLink link) const {
    return caller.sp > call.sp && life_.stack.contains(call.sp) &&
           link.leads_to(caller, call.sp, call.key, life_.stack.high, kLoadWord);
  }

  // The call is inlined, or comes through code that reports nothing, or some that seem open are over.
  [[gnu::noinline]] void find_caller(const Call& call, CallerLink link) {
    constexpr uint32_t kMostOver = 8;
    for (uint32_t depth = own_.depth; depth-- > 0;) {
      if (own_.depth - depth > kMostOver) break;
      const Call& open = own_.calls[depth];
      if (!open.is_native) return;
      if (open.sp == call.sp && (open.key != call.key || open.reported_at == call.reported_at)) pop_to(depth);
      if (is_called_from(open, call, link))
        return pop_to(own_.depth != 0 && top().sp == call.sp ? own_.depth : depth + 1);
    }
    if (own_.depth == 0 || (top().was_walked && top().sp != call.sp)) walk(call.sp, call.frame);
  }

  // Makes the open calls those of the stack from `sp` up, without the function `entering`.
  [[gnu::noinline]] void walk(uint64_t sp, uint64_t entering) {
    const Marking marking(**own_scopes);
    if (!marking) return;
    const unwind::Registers registers = own_registers();
    call_with_room(annotations_, [&] {
      std::optional<recorder::ProcessSpace> space;
      const std::span<const uint64_t> frames = own_walk(annotations_, {sp, &registers}, space).frames;
      unwind::Walker& walker = *annotations_.walker;
      uint32_t depth = 0;
      for (size_t i = 0; i < std::min(frames.size(), ThreadTrace::kDeepest - 1); ++i) {
        const Call call{.frame = walker.function_start(frames[i]),
                        .sp = walker.sp_at(i),
                        .key = i != 0 ? frames[i - 1] + 1 : 0,
                        .is_native = true,
                        .was_walked = true};
        if (i + 1 == frames.size() && call.frame == entering) break;
        if (depth == own_.depth || own_.calls[depth].frame != call.frame) {
          pop_to(depth);
          push(Calls::kResume, call);
        }
        own_.calls[depth++] = call;
      }
      pop_to(depth);
    });
  }

  void note_module(uint64_t address) {
    for (size_t index = 0; index < own_.modules.size(); ++index) {
      own_.last_module = index;
      if (own_.modules[index].contains(address)) return;
    }
    own_.last_module = 0;
    record_module(address);
  }

  [[gnu::noinline]] void record_module(uint64_t address) {
    unwind::ModuleTables module;
    if (recorder::ProcessSpace(core->modules, core->output).find_module(address, module)) {
      own_.modules[own_.next_module++ % own_.modules.size()] = module.code;
    }
  }

  Annotations& annotations_;
  ThreadTrace& trace_;
  ThreadTrace::Own& own_;
  const recorder::ThreadLife& life_;
};

template <typename Work>
[[gnu::always_inline]] inline void trace(Work work) {
  const uint32_t run = tracing.run.load(std::memory_order_acquire);
  if (run != 0 && (*own_scopes != nullptr || find_own_scopes(&*own_scopes) != nullptr)) {
    Tracer(Annotations::of(**own_scopes)).run(run, work);
  }
}

// Where the C library has no hooks, programs link the library's (instrumentation.cpp), and any call shows that they do.
std::atomic<bool> has_been_called{false};

// Elsewhere each is written once, before its hook can be called. `redirect` passes over one that is not null.
void (*next_entry_hook)(void*, void*) = nullptr;
void (*next_exit_hook)(void*, void*) = nullptr;

void pass_on(void (*next)(void*, void*), void* function, void* returns_to) {
  if (next != nullptr) return next(function, returns_to);
  if (!has_been_called.load(std::memory_order_relaxed)) has_been_called.store(true);
}

uint64_t number(const void* address) { return reinterpret_cast<uint64_t>(address); }

[[gnu::noinline]] void enter_anyhow(void* function, void* returns_to, uint64_t sp, uint64_t reported_at,
                                    CallerLink link) {
  trace([&](Tracer& tracer) {
    tracer.enter_native({number(function), sp, number(returns_to), reported_at, true}, link);
  });
  pass_on(next_entry_hook, function, returns_to);
}

[[gnu::noinline]] void exit_anyhow(void* function, void* returns_to, uint64_t sp, bool is_last_jump) {
  trace([&](Tracer& tracer) { tracer.exit_native(number(function), sp, is_last_jump); });
  pass_on(next_exit_hook, function, returns_to);
}

// Does what Tracer would, in the usual case alone and with no call. False if it has done nothing. `change` gets the
// thread's state, its stack and its top call, and returns whether it has made the change.
template <typename Change>
[[gnu::always_inline]] inline bool trace_quickly(Calls::Event kind, Change change) {
  if (*own_scopes == nullptr) return false;
  Annotations& annotations = Annotations::of(**own_scopes);
  ThreadTrace::Own& own = annotations.trace.own;
  if (own.is_busy) return false;
  own.is_busy = true;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  const recorder::ThreadLife& life = annotations.thread->life;
  const recorder::SinkMask sink = recorder::sink_bit(tracing.sink.load(std::memory_order_relaxed));
  bool is_done = false;
  if (own.run == tracing.run.load(std::memory_order_acquire) && !own.has_cpu_clock &&
      own.depth - 1 < ThreadTrace::kDeepest - 1 && (life.sinks.load(std::memory_order_relaxed) & sink) != 0 &&
      !annotations.trace.is_full()) [[likely]] {
    const int64_t now = annotations.clock.now_if_quick();
    is_done = now != 0 && change(own, life.stack, own.calls[own.depth - 1]);
    if (is_done) annotations.trace.add(kind, own.calls[own.depth - 1].frame, now, 0);
  }
  std::atomic_signal_fence(std::memory_order_seq_cst);
  own.is_busy = false;
  return is_done;
}

}  // namespace

void entry_hook(void* function, void* returns_to) {
  const uint64_t sp = STROBO_CALLERS_SP(), reported_at = number(STROBO_RETURN_ADDRESS());
  const CallerLink link = CallerLink::in_hook();
  const auto push = [&](ThreadTrace::Own& own, platform::StackBounds stack, const Call& top) {
    const bool is_usual = sp >= stack.low && top.sp > sp && top.sp <= stack.high &&
                          link.leads_to(top, sp, number(returns_to), stack.high, kLoadWord) &&
                          own.modules[own.last_module].contains(number(function));
    if (is_usual) own.calls[own.depth++] = {number(function), sp, number(returns_to), reported_at, true};
    return is_usual;
  };
  if (trace_quickly(Calls::kEnter, push)) return pass_on(next_entry_hook, function, returns_to);
  enter_anyhow(function, returns_to, sp, reported_at, link);
}

void exit_hook(void* function, void* returns_to) {
  const uint64_t sp = STROBO_CALLERS_SP();
  const bool is_last_jump = STROBO_RETURN_ADDRESS() == returns_to;
  const auto pop = [&](ThreadTrace::Own& own, platform::StackBounds stack, const Call& top) {
    const bool is_usual = own.depth > 1 && top.frame == number(function) && stack.contains(sp) &&
                          (is_last_jump ? top.sp < sp && (&top)[-1].sp == sp : top.sp == sp);
    own.depth -= is_usual ? 1 : 0;
    return is_usual;
  };
  if (trace_quickly(Calls::kExit, pop)) return pass_on(next_exit_hook, function, returns_to);
  exit_anyhow(function, returns_to, sp, is_last_jump);
}

bool hook_instrumented_functions() {
  const auto redirections = std::to_array<platform::Redirection>(
      {{"__cyg_profile_func_enter", reinterpret_cast<void*>(entry_hook), reinterpret_cast<void**>(&next_entry_hook)},
       {"__cyg_profile_func_exit", reinterpret_cast<void*>(exit_hook), reinterpret_cast<void**>(&next_exit_hook)}});
  return platform::redirect(redirections).is_called || has_been_called.load();
}

bool has_instrumented_functions() { return has_been_called.load() || platform::is_called("__cyg_profile_func_enter"); }

void suspend_traced_calls() {
  trace([](Tracer& tracer) { tracer.pop_to(0); });
}

void enter_traced_call(strobo_function function, uintptr_t call) {
  trace([&](Tracer& tracer) { tracer.enter_script(Calls::kEnter, function, call); });
}

void resume_traced_call(strobo_function function, uintptr_t call) {
  trace([&](Tracer& tracer) { tracer.enter_script(Calls::kResume, function, call); });
}

void exit_traced_call(uintptr_t call) {
  trace([&](Tracer& tracer) { tracer.exit_script(call); });
}

}  // namespace strobo::library
