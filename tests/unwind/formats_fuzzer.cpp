// The input is a PE or Mach-O module: its index, the rest of its tables and its code, all in one. No walk may read
// outside it, and one that reads it in place must equal one that copies it.
#include <algorithm>
#include <memory>

#include "unwind/compact_encoding.h"
#include "unwind/fuzzing.h"
#include "unwind/owned_walker.h"

namespace strobo::unwind {
namespace {

void fuzz(Bytes input) {
  static const auto cache = std::make_unique<RuleCache>();
  static uint32_t module_id = 0;  // A new one for each walk outdates what is cached.
  constexpr size_t kSettings = 12;
  if (input.size() < kSettings + 4) return;
  const Bytes settings = input.first(kSettings), image = input.subspan(kSettings);
  uint32_t encoding = 0;
  std::memcpy(&encoding, image.data(), sizeof encoding);
  require(x86::decode_compact(encoding).size < 4096 && arm64::decode_compact(encoding).size < 65536);

  FuzzedMemory memory(image.data(), image.size());
  FakeProcess& process = memory.process;
  const Range all = memory.range;
  process.extent = all;
  process.module = {.code = all, .tables = all, .format = &STROBO_FORMAT, .base = all.start};
  process.module.index = {all.start, all.start + settings[0]};
  process.module.eh_frame = all.start + settings[1];
  process.trampoline = all.start + settings[2];
  Addresses stack;
  for (const uint8_t byte : settings.subspan(4)) {
    stack.push_back(byte < 224 ? all.start + byte : FuzzedMemory::kStack + (byte - 224) * 8);
  }
  process.map_words(FuzzedMemory::kStack, stack);
  WalkRequest request{.registers = memory.registers};
  request.registers.set(Registers::kPc, all.start + settings[3]);

  OwnedWalker first(*cache, 16), second(*cache, 16);
  process.module.id = ++module_id;
  const Walk copied = first.walk(request, process);
  process.module.id = ++module_id;
  request.own_thread = true;
  const Walk in_place = second.walk(request, process);
  require(copied.end == in_place.end && std::ranges::equal(copied.frames, in_place.frames));
}

}  // namespace
}  // namespace strobo::unwind

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  strobo::unwind::fuzz({data, size});
  return 0;
}
