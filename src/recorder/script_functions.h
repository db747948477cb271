// The functions that runtimes have defined. They are never freed, and outlast `fork`. SIGNAL-SAFE.
#pragma once

#include <array>
#include <atomic>
#include <span>

#include "format/runtimes.h"
#include "platform/modules.h"
#include "recorder/output.h"

namespace strobo::recorder {

struct ScriptFunction {
  format::Function record;
  // For each sink, the `process` that it was last recorded under. Any writer sets it; a race only repeats a record.
  std::array<std::atomic<uint32_t>, kSinks> recorded{};
  ScriptFunction* next_in_bucket = nullptr;
  const ScriptFunction* earlier = nullptr;
};

// One thread at a time adds a function, and then stores the count with release; any may read.
struct ScriptFunctions {
  static constexpr uint32_t kMost = 1 << 20;

  ScriptFunction** by_key = nullptr;  // Keys count from 1.
  std::atomic<uint32_t> count{0};
  // They live for good, and a leak checker does not look in the pages of `by_key`, so each points to the one before.
  const ScriptFunction* latest = nullptr;

  // Gives a sink those of the frames' functions that it lacks. Any that finds no room is left for the next time.
  void record(std::span<const uint64_t> frames, const Output& output, size_t index, ChunkWriter& writer) const {
    const uint32_t known = count.load(std::memory_order_acquire);
    for (const uint64_t frame : known != 0 ? frames : frames.first(0)) {
      const uint32_t key = format::ScriptFrame::of(frame).function;
      if (format::frame_kind(frame) != format::FrameKind::kScript || key == 0 || key > known) continue;
      std::atomic<uint32_t>& recorded = by_key[key]->recorded[index];
      if (recorded.load(std::memory_order_relaxed) == writer.process()) continue;
      format::Function function = by_key[key]->record;
      if (output[index].is_private()) function.file = platform::impersonal_path(function.file);
      if (writer.write(function)) recorded.store(writer.process(), std::memory_order_relaxed);
    }
  }
};

inline constinit ScriptFunctions script_functions;

}  // namespace strobo::recorder
