// SIGNAL-SAFE.
#include "recorder/weaver.h"

#include <cstring>
#include <utility>

#include "format/runtimes.h"
#include "platform/memory.h"
#include "recorder/code_map.h"
#include "recorder/readers.h"

namespace strobo::recorder {
namespace {

constexpr size_t kBytesPerFrame =
    sizeof(strobo_native_frame) + sizeof(strobo_script_frame) + sizeof(uint64_t) + sizeof(uint32_t);

// As a callback would.
size_t copy_shadow(const strobo_shadow_stack* shadow, const strobo_view& view, std::span<strobo_script_frame> out) {
  const auto copy = [&](const void* from, void* to, size_t size) {
    if (view.on_own_thread == 0) return view.read(reinterpret_cast<uint64_t>(from), to, size) != 0;
    std::memcpy(to, from, size);
    return true;
  };
  strobo_shadow_stack stack{};
  if (!copy(shadow, &stack, sizeof stack) || stack.depth == 0) return 0;
  out = out.first(std::min<size_t>(stack.depth, out.size()));
  if (!copy(stack.frames + (stack.depth - out.size()), out.data(), out.size_bytes())) return 0;
  std::ranges::reverse(out);
  return out.size();
}

}  // namespace

class Weaver::Pass {
 public:
  Pass(Weaver& weaver, std::span<const uint64_t> addresses, size_t max_frames)
      : addresses_(addresses),
        room_(max_frames - addresses.size()),
        native_(static_cast<strobo_native_frame*>(weaver.memory_)),
        scripts_(reinterpret_cast<strobo_script_frame*>(native_ + max_frames)),
        frames_(reinterpret_cast<uint64_t*>(scripts_ + max_frames)),
        ends_(reinterpret_cast<uint32_t*>(frames_ + max_frames)),
        old_size_(weaver.size_) {}

  const Scripts& ask_scripts(const unwind::Walker& walker, const strobo_fiber& fiber, bool on_own_thread) {
    strobo_view view = view_of_thread(on_own_thread);
    view.native = native_;
    view.native_count = addresses_.size();
    list_native(walker);

    strobo_script_frame* next = scripts_;
    for (const strobo_fiber::Attachment& attachment : fiber.attachments) {
      const strobo_script_source* source = attachment.source();
      if (source == nullptr || room_ < 2) continue;
      const size_t count = source->shadow != nullptr
                               ? copy_shadow(source->shadow, view, {next, room_})
                               : std::min(source->walk(source->context, &view, next, room_), room_);
      pending_.sources[pending_.count++] = {{next, count}, count == room_};
      next += count;
      room_ -= count;
    }
    return pending_;
  }

  // They were asked for beside fewer native frames, so they may not all fit.
  void adopt_scripts(const unwind::Walker& walker, const Scripts& scripts) {
    list_native(walker);
    pending_ = scripts;
    for (Pending& pending : std::span(pending_.sources).first(pending_.count)) {
      if (pending.frames.size() > room_) pending = {pending.frames.first(room_), true};
      room_ -= pending.frames.size();
    }
  }

  WovenStack run() {
    for (size_t index = 0; index < addresses_.size(); ++index) {
      add_native(addresses_[index]);
      ends_[index] = size_;
      for (Pending& pending : std::span(pending_.sources).first(pending_.count)) add_scripts(pending, index);
    }
    return {{frames_, size_}, unchanged_, ends_};
  }

 private:
  using Pending = Scripts::Source;
  static_assert(std::tuple_size_v<decltype(Scripts::sources)> ==
                std::tuple_size_v<decltype(strobo_fiber::attachments)>);

  void list_native(const unwind::Walker& walker) {
    for (size_t i = 0; i < addresses_.size(); ++i)
      native_[addresses_.size() - 1 - i] = {addresses_[i], walker.sp_at(i)};
  }

  void add(uint64_t frame) {
    if (unchanged_ == size_ && size_ < old_size_ && frames_[size_] == frame) ++unchanged_;
    frames_[size_++] = frame;
  }

  void add_native(uint64_t address) {
    const Code* code = code_map.is_empty() ? nullptr : code_map.find(address);
    if (code == nullptr) return add(address);
    std::span<const strobo_code_position> positions = code->positions_at(address);
    if (positions.empty()) return add(format::ScriptFrame{code->function}.packed());
    positions = positions.first(std::min(positions.size(), room_ + 1));
    room_ -= positions.size() - 1;
    for (const strobo_code_position& at : positions)
      add(format::ScriptFrame{at.function, at.line, at.depth != 0}.packed());
  }

  // Those whose anchors are not in a later native frame. One above all of them belongs to a caller that was cut off.
  void add_scripts(Pending& pending, size_t index) {
    const size_t place = addresses_.size() - 1 - index;
    const uint64_t sp = native_[place].sp;
    const bool callee_is_elsewhere = place != 0 && native_[place - 1].sp > sp;
    for (; !pending.frames.empty(); pending.frames = pending.frames.first(pending.frames.size() - 1)) {
      const strobo_script_frame& frame = pending.frames.back();
      const auto anchor = reinterpret_cast<uint64_t>(frame.anchor);
      const bool is_elsewhere = callee_is_elsewhere && index != 0 && anchor >= native_[place + 1].sp;
      if (place != 0 && anchor != 0 && (anchor < sp || is_elsewhere)) return;
      add(std::exchange(pending.lacks_outer, false) ? format::kOmittedFrames
                                                    : format::ScriptFrame{frame.function, frame.line}.packed());
    }
  }

  std::span<const uint64_t> addresses_;
  size_t room_;  // For frames beyond one for each address.
  strobo_native_frame* native_;
  strobo_script_frame* scripts_;
  uint64_t* frames_;
  uint32_t* ends_;
  Scripts pending_;
  size_t old_size_;
  uint32_t size_ = 0;
  size_t unchanged_ = 0;
};

bool Weaver::reserve(size_t max_frames) {
  if (memory_ == nullptr)
    memory_ = platform::reserve_pages(platform::round_up(max_frames * kBytesPerFrame, platform::kPageSize));
  return memory_ != nullptr;
}

WovenStack Weaver::as_it_is(const unwind::Walk& walk) {
  return {walk.frames, std::exchange(size_, 0) == 0 ? walk.unchanged : 0};
}

WovenStack Weaver::weave(const unwind::Walk& walk, const unwind::Walker& walker, const strobo_fiber* fiber,
                         bool on_own_thread, size_t max_frames) {
  const bool has_scripts = fiber != nullptr && fiber->has_scripts();
  const bool is_needed = (has_scripts || !code_map.is_empty()) && !walk.frames.empty();
  if (!is_needed || !reserve(max_frames)) return as_it_is(walk);

  const Readers::Reading reading(runtime_readers);
  Pass pass(*this, walk.frames, max_frames);
  if (has_scripts) pass.ask_scripts(walker, *fiber, on_own_thread);
  const WovenStack stack = pass.run();
  size_ = stack.frames.size();
  return stack;
}

Weaver::Scripts Weaver::ask_ahead(const unwind::Walk& walk, const unwind::Walker& walker, const strobo_fiber& fiber,
                                  size_t max_frames) {
  return memory_ != nullptr ? Pass(*this, walk.frames, max_frames).ask_scripts(walker, fiber, false) : Scripts{};
}

WovenStack Weaver::weave_with(const Scripts& scripts, const unwind::Walk& walk, const unwind::Walker& walker,
                              size_t max_frames) {
  if ((scripts.count == 0 && code_map.is_empty()) || walk.frames.empty() || !reserve(max_frames)) return as_it_is(walk);
  const Readers::Reading reading(runtime_readers);
  Pass pass(*this, walk.frames, max_frames);
  pass.adopt_scripts(walker, scripts);
  const WovenStack stack = pass.run();
  size_ = stack.frames.size();
  return stack;
}

strobo_view view_of_thread(bool on_own_thread) {
  return {.on_own_thread = on_own_thread ? 1 : 0, .read = [](uint64_t address, void* out, size_t size) {
            return platform::read_memory(address, out, size) == size ? 1 : 0;
          }};
}

}  // namespace strobo::recorder
