// The input is a function's tables, some code, and a stack that changes between walks. No walk may read outside them,
// and one that reads in place and reuses the last must equal one that does neither.
#include <algorithm>
#include <array>
#include <memory>

#include "unwind/fuzzing.h"
#include "unwind/owned_walker.h"

namespace strobo::unwind {
namespace {

constexpr uint64_t kCode = 0x1000'0000, kTables = 0x1001'0000;
constexpr size_t kInstructionsSize = 12, kCodeSize = 64, kStackWords = 24, kMaxFrames = 16;

void fuzz(Bytes input) {
  static const auto cache = std::make_unique<RuleCache>();
  static uint32_t module_id = 0;  // A new one for each input outdates what is cached.
  if (input.size() < kInstructionsSize + kCodeSize) return;
  FakeProcess process;
  constexpr std::array<uint8_t, 10> kFiberExit = {0x90, 0x48, 0x31, 0xff, 0xe8, 0, 0, 0, 0, 0xf4};  // A root.
  Buffer code(kFiberExit.size() + kCodeSize);
  std::ranges::copy(input.first(kCodeSize), std::ranges::copy(kFiberExit, code.begin()).out);
  const Bytes instructions = input.subspan(kCodeSize, kInstructionsSize);
  const Buffer tables = make_tables(kTables, {kCode + 48, kCode + 64}, {instructions.begin(), instructions.end()});
  process.module = {++module_id, false, process.map(kCode, code), process.map(kTables, tables), kTables};
  process.extent = process.module.code;

  const Range stack = process.map_in_place(Buffer(kStackWords * 8));
  auto* const words = reinterpret_cast<uint64_t*>(stack.start);
  const auto word_for = [&](uint8_t byte) { return byte < 128 ? kCode + byte : stack.start + (byte - 128) * 2; };
  std::fill_n(words, kStackWords, kCode + 1);
  OwnedWalker reused(*cache, kMaxFrames);
  for (input = input.subspan(kInstructionsSize + kCodeSize); input.size() >= 5; input = input.subspan(5)) {
    words[input[0] % kStackWords] = word_for(input[1]);
    WalkRequest request;
    request.registers.set(Registers::kPc, kCode + input[2] % 80);
    request.registers.set(Registers::kSp, stack.start + input[3]);
    if (input[4] != 0) request.registers.set(Registers::kFp, word_for(input[4]));
    OwnedWalker unused(*cache, kMaxFrames);
    const Walk fresh = unused.walk(request, process);
    request.mapped_stack = stack;
    const Walk walk = reused.walk(request, process);
    require(walk.end == fresh.end && std::ranges::equal(walk.frames, fresh.frames));
  }
}

}  // namespace
}  // namespace strobo::unwind

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  strobo::unwind::fuzz({data, size});
  return 0;
}
