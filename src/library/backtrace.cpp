#include "library/backtrace.h"

#include <algorithm>
#include <cstdlib>

#include "library/markers.h"
#include "platform/hosting.h"
#include "platform/library_thread.h"
#include "platform/memory.h"
#include "recorder/instance.h"
#include "recorder/process_space.h"

namespace strobo::library {

format::Sample own_stack(recorder::Annotations& annotations, uintptr_t caller) {
  constexpr int kMostTries = 100;
  recorder::Core& core = *recorder::core;
  const recorder::ThreadLife& life = annotations.thread->life;
  if (!annotations.walker) {
    void* memory = reinterpret_cast<char*>(&annotations) + platform::round_up(sizeof annotations, platform::kPageSize);
    annotations.walker.emplace(core.rules, core.settings.max_frames, memory);
  }
  unwind::WalkRequest request{.own_thread = true};
  request.registers.known = platform::strobo_read_own_registers(request.registers.values.data());
  const uint64_t sp = request.registers.values[unwind::Registers::kSp];
  if (life.stack.contains(sp)) request.mapped_stack = {sp, life.stack.high};

  format::Sample sample{.thread = life.key, .end = format::StackEnd::kUnsampled};
  // A walk is spoiled while another thread records a module.
  for (int tries = 0; tries < kMostTries && sample.frames.empty(); ++tries) {
    if (tries != 0) platform::Doorbell().wait(0, platform::now() + 10 * platform::kMicrosecond);
    recorder::ProcessSpace space(core.modules, core.output);
    const unwind::Walk walk = annotations.walker->walk(request, space);
    if (space.spoiled()) continue;
    size_t depth = walk.frames.size();
    while (depth != 0 && annotations.walker->sp_at(depth - 1) < caller) --depth;
    sample.frames = walk.frames.first(depth);
    if (depth != 0) sample.end = recorder::stack_end_of(walk.end);
    break;
  }
  const int64_t now = platform::now();
  sample.time = now;
  const recorder::NativeStack native{&*annotations.walker, sample.frames.size(), life.stack};
  annotations.describe(sample, recorder::read_scopes(annotations.scopes, native, annotations.for_marker), now);
  return sample;
}

strobo_backtrace* take_backtrace(strobo_scope_stack* stack, uintptr_t caller) {
  const Marking marking(*stack);
  if (!marking || recorder::core->output.live() == 0) return nullptr;
  const platform::Uncancelled uncancelled;
  format::Sample sample = own_stack(recorder::Annotations::of(*stack), caller);
  void* memory = std::malloc(sizeof(strobo_backtrace) + sample.frames.size_bytes() + sample.scopes.size());
  if (memory == nullptr) return nullptr;
  auto* frames = reinterpret_cast<uint64_t*>(static_cast<strobo_backtrace*>(memory) + 1);
  auto* scopes = reinterpret_cast<uint8_t*>(std::ranges::copy(sample.frames, frames).out);
  sample.frames = {frames, sample.frames.size()};
  sample.scopes = {scopes, std::ranges::copy(sample.scopes, scopes).out};
  return new (memory) strobo_backtrace{sample};
}

}  // namespace strobo::library
