// What no linker writes on request: machine frames, entries that share tables, and malformed ones.
#include <gtest/gtest.h>

#include <memory>

#include "unwind/fake_process.h"
#include "unwind/owned_walker.h"

namespace strobo::unwind {
namespace {

// The function at kFunction has the tables under test. The one at kOuter has an empty frame, and calls.
class Pe : public testing::Test {
 protected:
  static constexpr uint64_t kBase = 0x1'4000'0000, kStack = 0x2'0000'0000;
  static constexpr uint32_t kFunction = 0x100, kOuter = 0x120, kIndex = 0x1000, kInfo = kIndex + 40;
  static constexpr uint64_t kPc = kBase + kFunction + 16, kInOuter = kBase + kOuter + 2;

  // Empty unless it is whole.
  Addresses walk(const Buffer& info, const Addresses& stack, uint32_t info_field = kInfo) {
    Buffer code(kOuter, 0x90), tables;
    append(code, Buffer{0xff, 0xd0, 0x90, 0x90});
    for (const uint32_t word : {kFunction, kOuter, info_field, kOuter, kOuter + 4, kInfo - 4, 0U, 8U, kInfo, 1U}) {
      append(tables, word);
    }
    append(tables, info);
    const Range index{kBase + kIndex, kBase + kIndex + 24};
    process_.module = {process_.module.id + 1,
                       false,
                       process_.map(kBase, code),
                       process_.map(index.start, tables),
                       0,
                       &kPeTables,
                       kBase,
                       index};
    process_.extent = {kBase, process_.module.tables.end};
    process_.map_words(kStack, stack);
    WalkRequest request;
    request.registers.set(Registers::kPc, kPc);
    request.registers.set(Registers::kSp, kStack);
    const Walk walk = walker_.walk(request, process_);
    end_ = walk.end;
    return walk.end == WalkEnd::kRoot ? addresses_of(walk) : Addresses{};
  }

  WalkEnd end_ = WalkEnd::kRoot;

 private:
  FakeProcess process_;
  std::unique_ptr<RuleCache> cache_ = std::make_unique<RuleCache>();
  OwnedWalker walker_{*cache_};
};

TEST_F(Pe, AMachineFrameLeadsToAnInterruptedAddress) {
  const uint64_t interrupted = kInOuter + 1;
  EXPECT_EQ(walk({1, 0, 2, 0, 0, 0x02, 0, 0x0a}, {1, interrupted, 1, 1, kStack + 48, 1, 0}),
            (Addresses{interrupted, kPc}));
  EXPECT_EQ(walk({1, 0, 1, 0, 0, 0x1a}, {1, interrupted, 1, 1, kStack + 48, 1, 0}), (Addresses{interrupted, kPc}));
}

TEST_F(Pe, AnEntryMayShareAnothersTables) {
  EXPECT_EQ(walk({1, 4, 1, 0, 4, 0x12}, {1, 1, kInOuter, 0}, kIndex + 24 + 1), (Addresses{kInOuter - 1, kPc}));
}

TEST_F(Pe, MalformedTablesAreRefused) {
  Buffer chained_to_itself = {0x21, 0, 0, 0};
  for (const uint32_t word : {kFunction, kOuter, kInfo}) append(chained_to_itself, word);
  EXPECT_EQ(walk({1, 0, 0, 0}, {kInOuter, 0}), (Addresses{kInOuter - 1, kPc}));
  for (const Buffer& info : {Buffer{3, 0, 0, 0},                          // No such version.
                             Buffer{1, 0, 2, 0, 0, 0x02},                 // Cut short.
                             Buffer{1, 0, 1, 0, 0, 0x01, 0, 0},           // No room for an operand.
                             Buffer{1, 0, 1, 0, 0, 0x0f},                 // No such operation.
                             Buffer{1, 0, 1, 0, 0, 0x03},                 // No frame register to set.
                             Buffer{1, 0, 3, 0, 0, 0x11, 0, 0, 0, 0x80},  // A frame of 2 GiB.
                             chained_to_itself}) {
    walk(info, {kInOuter, 0});
    EXPECT_EQ(end_, WalkEnd::kUnreadable);
  }
}

}  // namespace
}  // namespace strobo::unwind
