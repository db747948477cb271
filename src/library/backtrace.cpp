#include "library/backtrace.h"

#include <algorithm>

#include "library/heap.h"
#include "library/markers.h"
#include "platform/compiler.h"
#include "platform/library_thread.h"
#include "platform/memory.h"
#include "recorder/instance.h"
#include "recorder/recorder.h"
#include "recorder/sinks.h"

namespace strobo::library {
namespace {

STROBO_THREAD_LOCAL platform::PerThread<bool> has_asked;

}  // namespace

recorder::Annotations* annotations_in_hook() {
  if (recorder::core->pid != platform::process_id()) return nullptr;  // A child of `vfork`.
  recorder::Thread* thread = recorder::core->threads.find(platform::own_thread_id());
  if (thread == nullptr && !recorder::core->has_agent() && !std::exchange(*has_asked, true)) {
    const platform::Undisturbed undisturbed;
    recorder::find_threads();
    thread = recorder::core->threads.find(platform::own_thread_id());
  }
  return thread != nullptr ? recorder::annotations_of(*thread) : nullptr;
}

unwind::Walk own_walk(recorder::Annotations& annotations, CallSite site, std::optional<recorder::ProcessSpace>& space) {
  constexpr int kMostTries = 100;
  recorder::Core& core = *recorder::core;
  if (!annotations.walker) {
    void* memory = reinterpret_cast<char*>(&annotations) + platform::round_up(sizeof annotations, platform::kPageSize);
    annotations.walker.emplace(core.rules, core.settings.max_frames, memory);
  }
  unwind::WalkRequest request{.registers = site.registers != nullptr ? *site.registers : own_registers(),
                              .own_thread = true};
  const uint64_t sp = request.registers.values[unwind::Registers::kSp];
  const platform::StackBounds stack = annotations.thread->life.stack;
  if (stack.contains(sp)) request.mapped_stack = {sp, stack.high};
  // A walk is spoiled while another thread records a module.
  for (int tries = 0; tries < kMostTries; ++tries) {
    if (tries != 0) platform::Doorbell().wait(0, platform::now() + 10 * platform::kMicrosecond);
    unwind::Walk walk = annotations.walker->walk(request, space.emplace(core.modules, core.output));
    if (space->spoiled()) continue;
    size_t depth = walk.frames.size();
    while (depth != 0 && annotations.walker->sp_at(depth - 1) < site.sp) --depth;
    walk.frames = walk.frames.first(depth);
    return walk;
  }
  return {};
}

format::Sample own_stack(recorder::Annotations& annotations, CallSite site) {
  const recorder::Core& core = *recorder::core;
  recorder::Thread& thread = *annotations.thread;
  std::optional<recorder::ProcessSpace> space;
  const unwind::Walk walk = own_walk(annotations, site, space);
  space.reset();
  const recorder::WovenStack stack =
      thread.own_weaver.weave(walk, *annotations.walker, &annotations.fiber(), true, core.settings.max_frames);
  const int64_t now = platform::now();
  format::Sample sample{.thread = thread.life.key,
                        .time = static_cast<uint64_t>(now),
                        .end = walk.frames.empty() ? format::StackEnd::kUnsampled : recorder::stack_end_of(walk.end),
                        .frames = stack.frames};
  const recorder::NativeStack native{&*annotations.walker, walk.frames.size(), thread.life.stack, stack.ends};
  annotations.describe(sample, recorder::read_scopes(annotations.scopes(), native, annotations.for_marker), now);
  return sample;
}

strobo_backtrace* take_backtrace(strobo_scope_stack* stack, uintptr_t caller) {
  const Marking marking(*stack);
  if (!marking || recorder::core->output.live() == 0) return nullptr;
  const platform::Uncancelled uncancelled;
  format::Sample sample = own_stack(recorder::Annotations::of(*stack), {caller});
  void* memory = small_block(sizeof(strobo_backtrace) + sample.frames.size_bytes() + sample.scopes.size());
  if (memory == nullptr) return nullptr;
  auto* frames = reinterpret_cast<uint64_t*>(static_cast<strobo_backtrace*>(memory) + 1);
  auto* scopes = reinterpret_cast<uint8_t*>(std::ranges::copy(sample.frames, frames).out);
  sample.frames = {frames, sample.frames.size()};
  sample.scopes = {scopes, std::ranges::copy(sample.scopes, scopes).out};
  return new (memory) strobo_backtrace{sample};
}

}  // namespace strobo::library
