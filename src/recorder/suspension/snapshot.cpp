#include "recorder/suspension/snapshot.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "platform/clock.h"
#include "platform/compiler.h"
#include "platform/memory.h"

namespace strobo::recorder {
namespace {

// A stack that is larger than the second is cut.
constexpr size_t kUsualCopy = 256 << 10, kLargestCopy = 64 << 20;

// A runtime's callback reads through a function that takes no context.
STROBO_THREAD_LOCAL platform::PerThread<const StackCopy*> walked_copy;

int read_as_it_was(uint64_t address, void* out, size_t size) {
  const StackCopy& copy = **walked_copy;
  return (copy.range.contains(address) ? copy.read(address, out, size) : platform::read_memory(address, out, size)) ==
                 size
             ? 1
             : 0;
}

// The process as it is now, with the stack as it was.
class CopiedSpace final : public unwind::AddressSpace {
 public:
  CopiedSpace(const StackCopy& copy, Core& core) : copy_(copy), process_(core.modules, core.output) {}

  bool spoiled() const { return process_.spoiled(); }
  bool has_passing_code() const { return has_passing_code_; }

  size_t read(uint64_t address, void* out, size_t size) override { return process_.read(address, out, size); }
  size_t read_stack(uint64_t address, void* out, size_t size) override { return copy_.read(address, out, size); }

  bool find_module(uint64_t address, unwind::ModuleTables& module) override {
    const bool found = process_.find_module(address, module);
    has_passing_code_ |= !found || !module.permanent;
    return found;
  }
  bool still_loaded(uint32_t id) override {
    has_passing_code_ = true;
    return process_.still_loaded(id);
  }

  bool find_code(uint64_t address, unwind::ReportedCode& code) override { return process_.find_code(address, code); }
  bool step_code(uint64_t address, unwind::Registers& registers) override {
    *walked_copy = &copy_;
    return step_by_callback(address, {.read = read_as_it_was}, registers);
  }
  bool trusts_frame_pointers() const override { return process_.trusts_frame_pointers(); }
  void find_registered(uint64_t address, unwind::ModuleTables& tables) override {
    process_.find_registered(address, tables);
  }
  uint64_t signal_trampoline() const override { return process_.signal_trampoline(); }

 private:
  const StackCopy& copy_;
  ProcessSpace process_;
  bool has_passing_code_ = false;
};

}  // namespace

bool Snapshot::reserve(size_t size) {
  void* memory = platform::map_pages(size);
  if (memory == nullptr) return false;
  release();
  stack_.bytes = static_cast<uint8_t*>(memory);
  capacity_ = size;
  return true;
}

void Snapshot::release() {
  if (stack_.bytes != nullptr) platform::unmap_pages(stack_.bytes, std::exchange(capacity_, 0));
  stack_ = {};
}

bool Snapshot::take(const platform::ThreadHandle& thread, const Wanted& wanted) {
  if (capacity_ == 0 && !reserve(kUsualCopy)) return false;
  if (wanted.annotations != nullptr && wanted.annotations->fiber().has_scripts()) {
    wanted.weaver->reserve(core_.settings.max_frames);
  }
  has_scopes_ = wanted.annotations != nullptr;
  registers_.known = unwind::Registers::kAll;
  do {
    stack_.range = {};
    scripts_ = {};
    size_wanted_ = 0;
    code_gone_ = code_gone();
    const int64_t began = platform::now();
    if (!copy_while_suspended(thread, wanted)) return false;
    pause_ = platform::now() - began;
  } while (size_wanted_ > capacity_ && capacity_ < kLargestCopy &&
           reserve(std::min(std::bit_ceil(size_wanted_), kLargestCopy)));
  return true;
}

Snapshot::Walked Snapshot::walk(unwind::Walker& walker) const {
  CopiedSpace space(stack_, core_);
  const unwind::Walk walk = walker.walk({.registers = registers_}, space);
  return {walk, space.spoiled(), space.has_passing_code()};
}

}  // namespace strobo::recorder
