// The parts that read tables and code: on made-up bytes, and on all of the system's libc.
#include <gtest/gtest.h>

#include <atomic>
#include <memory>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "unwind/cfi.h"
#include "unwind/cfi_rule.h"
#include "unwind/dwarf_expression.h"
#include "unwind/fake_process.h"
#include "unwind/live_process.h"
#include "unwind/rule_finder.h"
#include "unwind/x86_function.h"
#include "unwind/x86_instruction.h"

namespace strobo::unwind {
namespace {

constexpr uint64_t kCode = 0x1000'0000, kTables = 0x2000'0000, kStack = 0x3000'0000;
constexpr unsigned kRbx = 3, kR12 = 12;

class Tables : public testing::Test {
 protected:
  Tables() {
    process_.map_words(kStack, {100, 101, 102, 103, 104, 105});
    stack_.open(process_, {}, kStack);
    registers_.set(Registers::kSp, kStack);
    registers_.set(Registers::kFp, kStack + 16);
    registers_.set(Registers::kPc, kCode);
    registers_.set(kRbx, 7);
  }

  void load(const Buffer& bytes) { tables_.open(process_, process_.map(kTables, bytes), false); }
  static Buffer describing(const Buffer& instructions) {
    return make_tables(kTables, {kCode, kCode + 0x20000}, instructions);
  }

  // Empty if the tables are refused.
  std::optional<Registers> caller(const Buffer& instructions, uint64_t offset = 0) {
    load(describing(instructions));
    if (find_fde(tables_, kTables, kCode + offset, fde_) != Search::kFound) return {};
    const CfiRow* row = interpreter_.run(tables_, fde_, kCode + offset);
    Registers result = registers_;
    return row == nullptr || apply_row(*row, fde_, tables_, stack_, result) ? std::nullopt : std::optional(result);
  }

  // 0 if it cannot be recovered.
  uint64_t caller_has(unsigned number, const Buffer& instructions, uint64_t offset = 0) {
    const std::optional<Registers> result = caller(instructions, offset);
    return result && result->has(number) ? result->values[number] : 0;
  }

  std::optional<int64_t> value_of(const Buffer& expression) {
    load(expression);
    uint64_t result = 0;
    return evaluate(tables_, tables_.range(), registers_, stack_, nullptr, result) ? std::nullopt
                                                                                   : std::optional(result);
  }

  FakeProcess process_;
  ModuleReader tables_;
  StackReader stack_;
  Registers registers_;
  Fde fde_;
  CfiInterpreter interpreter_;
};

TEST_F(Tables, TheIndexFindsOnlyAddressesInsideAFunction) {
  load(describing({}));
  EXPECT_EQ(find_fde(tables_, kTables, kCode - 1, fde_), Search::kAbsent);
  EXPECT_EQ(find_fde(tables_, kTables, kCode, fde_), Search::kFound);
  EXPECT_EQ(find_fde(tables_, kTables, kCode + 0x1ffff, fde_), Search::kFound);
  EXPECT_EQ(find_fde(tables_, kTables, kCode + 0x20000, fde_), Search::kAbsent);
}

TEST_F(Tables, CutAtAnyByteTheyAreUnreadable) {
  for (Buffer bytes = describing({0x0e, 16}); !bytes.empty();) {
    bytes.pop_back();
    load(bytes);
    const bool found = find_fde(tables_, kTables, kCode, fde_) != Search::kUnreadable;
    EXPECT_FALSE(found) << bytes.size();
  }
}

TEST_F(Tables, EachRowHoldsFromItsOwnAddress) {
  // Advances of 1, 0x10, 0x100 and 0x10000 in their four encodings, each followed by a new CFA.
  const Buffer instructions = {0x41, 0x0e, 16,   0x02, 0x10, 0x0e, 24, 0x03, 0,   1,
                               0x0e, 32,   0x04, 0,    0,    1,    0,  0x13, 0x7b};
  const std::vector<std::pair<uint64_t, uint64_t>> return_addresses = {
      {0, 100}, {1, 101}, {0x10, 101}, {0x11, 102}, {0x110, 102}, {0x111, 103}, {0x10110, 103}, {0x10111, 104}};
  for (const auto& [offset, expected] : return_addresses) {
    EXPECT_EQ(caller_has(Registers::kPc, instructions, offset), expected) << offset;
  }
}

TEST_F(Tables, EveryKindOfLocation) {
  EXPECT_EQ(caller_has(kRbx, {}), 7U);
  EXPECT_EQ(caller_has(kRbx, {0x0e, 32, 0x83, 3}), 101U);                  // offset
  EXPECT_EQ(caller_has(kRbx, {0x0e, 32, 0x05, 3, 2}), 102U);               // offset_extended
  EXPECT_EQ(caller_has(kRbx, {0x11, 3, 0x7f}), 102U);                      // offset_extended_sf
  EXPECT_EQ(caller_has(kRbx, {0x2f, 3, 2}), 103U);                         // GNU_negative_offset_extended
  EXPECT_EQ(caller_has(kRbx, {0x14, 3, 2}), kStack - 8);                   // val_offset
  EXPECT_EQ(caller_has(kRbx, {0x15, 3, 0x7f}), kStack + 16);               // val_offset_sf
  EXPECT_EQ(caller_has(kRbx, {0x10, 3, 2, 0x23, 16}), 103U);               // expression
  EXPECT_EQ(caller_has(kRbx, {0x16, 3, 2, 0x23, 16}), kStack + 24);        // val_expression
  EXPECT_EQ(caller_has(kRbx, {0x07, 3}), 0U);                              // undefined
  EXPECT_EQ(caller_has(kRbx, {0x83, 1, 0x08, 3}), 7U);                     // same_value
  EXPECT_EQ(caller_has(kRbx, {0x83, 1, 0xc3}), 7U);                        // restore
  EXPECT_EQ(caller_has(kRbx, {0x83, 1, 0x06, 3}), 7U);                     // restore_extended
  EXPECT_EQ(caller_has(kRbx, {0x0a, 0x83, 1, 0x0b}), 7U);                  // remember_state, restore_state
  EXPECT_EQ(caller_has(kR12, {0x09, 12, 3}), 7U);                          // register
  EXPECT_EQ(caller_has(Registers::kSp, {0x0d, 6}), kStack + 24);           // def_cfa_register
  EXPECT_EQ(caller_has(Registers::kSp, {0x12, 6, 0x7e}), kStack + 32);     // def_cfa_sf
  EXPECT_EQ(caller_has(Registers::kSp, {0x2e, 16, 0x91, 1}), kStack + 8);  // GNU_args_size; a vector register
}

TEST_F(Tables, MalformedInstructionsAreRefused) {
  EXPECT_TRUE(caller(Buffer(8, 0x0a)));
  EXPECT_FALSE(caller(Buffer(9, 0x0a)));                       // Too many remembered states.
  EXPECT_FALSE(caller({0x0b}));                                // None to restore.
  EXPECT_FALSE(caller({0x0e}));                                // No operand.
  EXPECT_FALSE(caller({0x0e, 0x80, 0x80, 0x80, 0x80, 0x10}));  // A frame of 4 GiB.
  EXPECT_FALSE(caller({0x0f, 100, 0x30}));                     // An expression longer than its entry.
  EXPECT_FALSE(caller({0x0c, 100, 8}));                        // No such register.
  EXPECT_FALSE(caller(Buffer(300 << 10, 0)));                  // Too long to run in a signal handler.
}

TEST_F(Tables, Expressions) {
  constexpr uint8_t kTwo = 0x32, kSeven = 0x37, kNegate = 0x1f;
  const std::vector<std::pair<uint8_t, int64_t>> of_minus_seven_and_two = {{0x1a, 0},   {0x1b, -3},
                                                                           {0x1c, -9},  {0x1d, 1},
                                                                           {0x1e, -14}, {0x21, -5},
                                                                           {0x22, -5},  {0x24, -28},
                                                                           {0x26, -2},  {0x27, -5},
                                                                           {0x29, 0},   {0x2a, 0},
                                                                           {0x2b, 0},   {0x2c, 1},
                                                                           {0x2d, 1},   {0x2e, 1},
                                                                           {0x12, 2},   {0x13, -7},
                                                                           {0x14, -7},  {0x16, -7},
                                                                           {0x20, -3},  {0x25, (INT64_MAX >> 1) - 1}};
  for (const auto& [operation, expected] : of_minus_seven_and_two) {
    EXPECT_EQ(value_of({kSeven, kNegate, kTwo, operation}), expected) << int{operation};
  }
  EXPECT_EQ(value_of({0x09, 0xfe, 0x19}), 2);                   // const1s, abs
  EXPECT_EQ(value_of({0x0b, 0x00, 0xff}), -256);                // const2s
  EXPECT_EQ(value_of({0x11, 0x80, 0x7f}), -128);                // consts
  EXPECT_EQ(value_of({0x77, 16, 0x06}), 102);                   // breg7, deref
  EXPECT_EQ(value_of({0x92, 3, 0x7f}), 6);                      // bregx
  EXPECT_EQ(value_of({0x31, kTwo, kSeven, 0x17}), 2);           // rot
  EXPECT_EQ(value_of({kSeven, 0x31, 0x28, 1, 0, kNegate}), 7);  // bra
  EXPECT_EQ(value_of({kSeven, 0x30, 0x28, 1, 0, kNegate}), -7);
}

TEST_F(Tables, MalformedExpressionsAreRefused) {
  EXPECT_FALSE(value_of({}));
  EXPECT_FALSE(value_of({0x31, 0x22}));        // Too few operands.
  EXPECT_FALSE(value_of(Buffer(17, 0x31)));    // Too many.
  EXPECT_FALSE(value_of({0x31, 0x30, 0x1b}));  // Division by zero.
  EXPECT_FALSE(value_of({0x2f, 0xfd, 0xff}));  // An endless loop.
  EXPECT_FALSE(value_of({0x31, 0x2f, 9, 0}));  // A jump out of it.
  EXPECT_FALSE(value_of({0x30, 0x06}));        // A read of address 0.
  EXPECT_FALSE(value_of({0x7c, 0}));           // A register that is not known.
}

TEST(Decoder, GivesSizeAndEffect) {
  using enum x86::Effect;
  struct Case {
    Buffer bytes;
    x86::Effect effect;
    std::optional<int32_t> value;
  };
  const std::vector<Case> cases = {
      {{0x55}, kPushFp},
      {{0x41, 0x55}, kPush},                                   // push %r13
      {{0x48, 0x83, 0xec, 0x80}, kAddToSp, 128},               // sub $-128, %rsp
      {{0x48, 0x8d, 0x64, 0x24, 0xf8}, kAddToSp, -8},          // lea -8(%rsp), %rsp
      {{0x48, 0x8d, 0x65, 0xd8}, kSpFromFp, -40},              // lea -40(%rbp), %rsp
      {{0x48, 0x8b, 0xec}, kFpFromSp, 0},                      // mov %rsp, %rbp
      {{0x48, 0x8b, 0x6c, 0x24, 0x10}, kLoadFp, 16},           // mov 16(%rsp), %rbp
      {{0x48, 0x29, 0xc4}, kClobberSp},                        // sub %rax, %rsp
      {{0x48, 0x87, 0xf4}, kClobberSp},                        // xchg %rsi, %rsp
      {{0x49, 0x83, 0xc4, 0x08}, kNone},                       // add $8, %r12
      {{0x31, 0xed}, kClobberFp},                              // xor %ebp, %ebp
      {{0x66, 0x81, 0xf9, 1, 2}, kNone},                       // cmp $0x201, %cx
      {{0x48, 0xb8, 1, 2, 3, 4, 5, 6, 7, 8}, kNone},           // movabs
      {{0xc4, 0xe3, 0x79, 0x0f, 0xc1, 8}, kNone},              // vpalignr
      {{0x62, 0xe1, 0xfe, 0x48, 0x6f, 0x44, 0x24, 1}, kNone},  // vmovdqu64 64(%rsp), %zmm16
      {{0x66, 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0}, kPadding},
      {{0x0f, 0x84, 0xfa, 0xff, 0xff, 0xff}, kBranch, -6},
      {{0xf2, 0xff, 0x25, 4, 0, 0, 0}, kJumpThroughSlot, 4},  // bnd jmp *4(%rip)
      {{0x41, 0xff, 0x54, 0x24, 8}, kCallIndirect},           // call *8(%r12)
      {{0xf3, 0xc3}, kReturn},
  };
  for (const auto& [bytes, effect, value] : cases) {
    SCOPED_TRACE(testing::PrintToString(bytes));
    const x86::Instruction instruction = x86::decode(bytes);
    EXPECT_EQ(instruction.size, bytes.size());
    EXPECT_EQ(instruction.effect, effect);
    EXPECT_EQ(instruction.value, value.value_or(instruction.value));
    EXPECT_EQ(x86::decode(Bytes(bytes).first(bytes.size() - 1)).effect, kInvalid);
  }
}

TEST(FrameSize, CountsEveryPageOfAProbedFrame) {
  const Buffer prologue = {0x55, 0x48, 0x89, 0xe5}, call_and_leave = {0xff, 0xd0, 0xc9, 0xc3};
  const Buffer loop = {0x48, 0x81, 0xec, 0, 0x10, 0, 0, 0x48, 0x83, 0x0c, 0x24, 0, 0x4c, 0x39, 0xdc, 0x75, 0xef};
  const auto size_after = [&](const Buffer& limit) {
    Buffer bytes(32, 0xcc);
    for (const Buffer& part : {prologue, limit, loop, call_and_leave}) append(bytes, part);
    FakeProcess process;
    ModuleReader code;
    code.open(process, process.map(kCode, bytes), false);
    const auto size = x86::frame_size_at(code, {kCode + 32, code.range().end}, code.range().end - 2);
    return size ? size->below_fp : std::nullopt;
  };
  EXPECT_EQ(size_after({0x4c, 0x8d, 0x9c, 0x24, 0, 0, 0xff, 0xff}), 0x10000);        // GCC
  EXPECT_EQ(size_after({0x49, 0x89, 0xe3, 0x49, 0x81, 0xeb, 0, 0, 1, 0}), 0x10000);  // LLVM
  EXPECT_EQ(size_after({0x49, 0x89, 0xfb}), std::nullopt);                           // A limit that varies.
}

TEST(RuleCache, HoldsEveryCallOfDenseCode) {
  const auto cache = std::make_unique<RuleCache>();
  for (const int32_t round : {1, 2}) {
    for (int32_t i = 0; i < 1000; ++i) cache->store(kCode + 5 * i, AddressKind::kReturn, {.cfa_offset = i * round});
    for (int32_t i = 0; i < 1000; ++i) {
      Rule rule;
      ASSERT_TRUE(cache->find(kCode + 5 * i, AddressKind::kReturn, rule));
      ASSERT_EQ(rule.cfa_offset, i * round);
      ASSERT_FALSE(cache->find(kCode + 5 * i + 1, AddressKind::kReturn, rule));
    }
  }
}

TEST(RuleCache, NeverGivesAMixtureOfTwoRules) {
  const auto cache = std::make_unique<RuleCache>();
  constexpr uint64_t kKey = 0x1000;  // It shares its entries with the next seven.
  const auto rule_for = [](uint32_t n) {
    return Rule{.cfa_offset = static_cast<int32_t>(n), .callee = Extent({n, n + 1}), .module = n};
  };
  std::atomic<bool> done = false;
  std::thread writer([&] {
    for (uint32_t n = 0; !done; ++n) cache->store(kKey + n % 4, AddressKind::kReturn, rule_for(n));
  });
  size_t mixed = 0;
  for (uint32_t n = 0, hits = 0; hits < 200'000; ++n) {
    cache->store(kKey + n % 4, AddressKind::kReturn, rule_for(n));
    Rule rule;
    if (!cache->find(kKey + n % 4, AddressKind::kReturn, rule)) continue;
    ++hits;
    const bool is_whole = rule.module == static_cast<uint32_t>(rule.cfa_offset) && rule.callee.contains(rule.module);
    mixed += is_whole && rule.module % 4 == n % 4 ? 0 : 1;
  }
  done = true;
  writer.join();
  EXPECT_EQ(mixed, 0U);
}

// libc's tables say what is right for each of its calls. What is worked out from the code alone is compared with them.
class Libc : public testing::Test, AddressSpace {
 protected:
  Libc() {
    live_.find_module(reinterpret_cast<uint64_t>(dlsym(dlopen("libc.so.6", RTLD_LAZY), "qsort")), module_);
    tables_.open(live_, module_.tables, true);
    code_.open(live_, module_.code, true);
    without_tables_.begin(*this, 0);
  }

  std::vector<Fde> functions() {
    uint32_t count = 0;
    tables_.read(module_.eh_frame_hdr + 8, count);
    std::vector<Fde> all(count);
    for (uint64_t i = 0; i < count; ++i) {
      int32_t offset = 0;
      tables_.read(module_.eh_frame_hdr + 16 + 8 * i, offset);
      EXPECT_TRUE(parse_fde(tables_, module_.eh_frame_hdr + offset, all[i]));
    }
    return all;
  }

  // Calls `use` with each return address, and returns where decoding ended.
  template <typename Use>
  uint64_t sweep(Range function, Use use) {
    uint64_t address = function.start;
    while (address < function.end) {
      const x86::Instruction instruction = x86::decode(code_, address);
      if (instruction.effect == x86::Effect::kInvalid) break;
      address += instruction.size;
      if (instruction.is_call()) use(address);
    }
    return address;
  }

  Rule by_tables(const Fde& fde, uint64_t address) {
    const CfiRow* row = interpreter_.run(tables_, fde, address);
    return row == nullptr ? Rule{} : reduce_row(*row, fde, tables_, address);
  }

  ModuleReader tables_, code_;
  std::unique_ptr<RuleCache> cache_ = std::make_unique<RuleCache>();
  RuleFinder without_tables_{*cache_};

 private:
  size_t read(uint64_t address, void* out, size_t size) override { return live_.read(address, out, size); }
  size_t read_stack(uint64_t, void*, size_t) override { return 0; }
  bool still_loaded(uint32_t) override { return true; }
  bool find_module(uint64_t address, ModuleTables& module) override {
    module = module_;
    module.eh_frame_hdr = 0;
    return module.code.contains(address);
  }

  LiveProcess live_;
  ModuleTables module_;
  CfiInterpreter interpreter_;
};

TEST_F(Libc, DecodingEndsWhereEachFunctionDoes) {
  const std::vector<Fde> all = functions();
  EXPECT_GT(all.size(), 1000U);
  for (const Fde& fde : all) {
    if (fde.signal_frame) continue;  // Its entry starts a byte early.
    EXPECT_EQ(sweep(fde.function, [](uint64_t) {}), fde.function.end);
  }
}

TEST_F(Libc, TheCodeAloneGivesTheSameFrames) {
  size_t calls = 0, traced = 0, traced_wrongly = 0, swept = 0, swept_wrongly = 0;
  for (const Fde& fde : functions()) {
    const bool starts_at_an_entry = by_tables(fde, fde.function.start).cfa_offset == 8;
    sweep(fde.function, [&](uint64_t pc) {
      const Rule right = by_tables(fde, pc - 1);
      if (right.kind != Rule::kFromSp || !starts_at_an_entry) return;
      ++calls;
      const Rule found = without_tables_.find(pc, AddressKind::kReturn);
      if (found.kind == Rule::kFromSp) ++(found.cfa_offset == right.cfa_offset ? traced : traced_wrongly);
      const auto size = x86::frame_size_at(code_, fde.function, pc);
      if (size) ++(size->below_entry + 8 == right.cfa_offset ? swept : swept_wrongly);
    });
  }
  EXPECT_GT(calls, 1000U);
  EXPECT_GT(traced, calls * 3 / 4);
  EXPECT_GT(swept, calls * 9 / 10);
  // A call that never returns can mislead both. The checks of a walk are there for that.
  EXPECT_LE(traced_wrongly, calls / 200);
  EXPECT_LE(swept_wrongly, calls / 500);
}

}  // namespace
}  // namespace strobo::unwind
