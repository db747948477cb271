// What only arm64 has: signed return addresses, frame records, and blocked threads whose x30 is not known.
#include <gtest/gtest.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include <cstring>

#include "unwind/cfi_rule.h"
#include "unwind/plugin.h"
#include "unwind/rule_finder.h"
#include "unwind/stepper.h"

namespace strobo::unwind {
namespace {

// Or the workloads that sign would prove nothing.
TEST(Signatures, AreMadeHereAndStripped) {
  if ((getauxval(AT_HWCAP) & HWCAP_PACA) == 0) GTEST_SKIP() << "This processor has no pointer authentication.";
  size_t changed = 0;
  for (uint64_t address = 0x40'0000; address < 0x40'0100; address += 4) {
    uint64_t signed_address = address;
    asm("mov x30, %0\n\thint 25\n\tmov %0, x30" : "+r"(signed_address) : : "x30");  // paciasp
    changed += signed_address != address ? 1 : 0;
    EXPECT_EQ(signed_address & arm64::address_mask(), address);
  }
  EXPECT_GT(changed, 32U);
}

TEST(Clone, IsTheRootOnlyInTheChild) {
  LiveProcess process;
  const auto cache = std::make_unique<RuleCache>();
  OwnedWalker walker(*cache);
  ucontext_t context{};
  getcontext(&context);
  WalkRequest request{.registers = registers_of(context)};
  // As if this function had called it.
  request.registers.set(Registers::kLink, context.uc_mcontext.pc);
  auto pc = reinterpret_cast<uint64_t>(&clone);
  while (transfer_by(pc, 0, request.registers).kind != Transfer::kSystemCall) pc += arm64::kInstructionSize;
  for (const uint64_t past : {4, 8}) {
    request.registers.set(Registers::kPc, pc + past);
    for (const uint64_t result : {0, 1234}) {
      request.registers.set(0, result);
      const Walk walk = walker.walk(request, process);
      EXPECT_EQ(walk.end, WalkEnd::kRoot);
      EXPECT_EQ(walk.frames.size() == 1, result == 0);
    }
  }
}

[[gnu::noinline]] void throw_from(int depth) {
  if (depth == 0) throw depth;
  if (depth > 0) throw_from(depth - 1);
  asm volatile("");
}

[[gnu::noinline]] void throw_and_catch() {
  try {
    void (*volatile unknown)(int) = throw_from;
    unknown(1);
  } catch (int) {
    asm volatile("");
  }
}

TEST(Exceptions, InventNoCallerOnTheWayToTheirCatcher) {
  throw_and_catch();  // Lazy binding takes many steps.
  Stepper stepper;
  stepper.tables_are_wrong = true;
  // The record of calls holds until sp leaps from the unwinder's frame to the catcher's.
  size_t steps = 0, wrong = 0, cut = 0;
  uint64_t catchers_sp = 0;
  bool is_caught = false;
  stepper.also_check = [&](const Registers& registers, const Stack&) {
    const uint64_t sp = registers.values[Registers::kSp];
    is_caught = is_caught || (catchers_sp != 0 && sp >= catchers_sp && stepper.steps > steps + 1);
    if (catchers_sp == 0 && registers.values[Registers::kPc] == reinterpret_cast<uint64_t>(&throw_from))
      catchers_sp = sp;
    if (is_caught) return;
    if (catchers_sp == 0 || sp >= catchers_sp) steps = stepper.steps;
    wrong = stepper.wrong;
    cut = stepper.cut;
  };
  stepper.run(throw_and_catch);
  EXPECT_TRUE(is_caught);
  EXPECT_EQ(wrong, 0U) << stepper.first_fault();
  EXPECT_LT(cut, stepper.steps / 2);  // Each step has two walks.
}

// Walks from sp and pc alone, at every instruction. A cut stack is allowed, but no wrong one.
class AsIfBlocked : public testing::TestWithParam<std::string> {
 protected:
  AsIfBlocked() {
    stepper_.tables_are_wrong = true;
    stepper_.also_check = [this](const Registers& registers, const Stack& right) { check(registers, right); };
  }

  void SetUp() override {
    if (!plugin_.exists()) GTEST_SKIP() << "The linker for this build is not installed.";
  }

  void run(const char* name) {
    stepper_.run(plugin_.find(name));
    EXPECT_EQ(wrong_, 0U) << std::hex << first_wrong_;
  }

  size_t system_calls_ = 0, whole_at_system_calls_ = 0;

 private:
  void check(const Registers& registers, const Stack& right) {
    WalkRequest request;
    for (const unsigned number : {Registers::kSp, Registers::kPc})
      request.registers.set(number, registers.values[number]);
    const Walk walk = walker_.walk(request, stepper_.process);
    bool is_right =
        walk.end == WalkEnd::kRoot ? walk.frames.size() == right.size() : walk.frames.size() <= right.size();
    for (size_t i = 1; is_right && i <= walk.frames.size(); ++i) {
      const uint64_t found = walk.frames[walk.frames.size() - i], expected = right[right.size() - i];
      is_right = found == expected || (i == 2 && found == walker_.function_start(expected));
    }
    if (!is_right && wrong_++ == 0) first_wrong_ = right.back();
    if (transfer_by(right.back(), 0, registers).kind != Transfer::kSystemCall) return;
    ++system_calls_;
    whole_at_system_calls_ += walk.end == WalkEnd::kRoot ? 1 : 0;
  }

  Plugin plugin_{GetParam()};
  Stepper stepper_;
  std::unique_ptr<RuleCache> cache_ = std::make_unique<RuleCache>();
  OwnedWalker walker_{*cache_};
  size_t wrong_ = 0;
  uint64_t first_wrong_ = 0;
};

TEST_P(AsIfBlocked, InventsNoCaller) { run("compute"); }

TEST_P(AsIfBlocked, IsWholeInWrappersAndInLeaves) {
  run("make_system_calls");
  EXPECT_EQ(system_calls_, 6U);
  // The last has a caller that was called through a pointer, of which the stack shows nothing.
  EXPECT_EQ(whole_at_system_calls_, 5U);
}

INSTANTIATE_TEST_SUITE_P(Builds, AsIfBlocked, testing::Values("o0", "o2", "gold", "clang", "loose_tables"),
                         [](const auto& build) { return build.param; });

// Code to copy to where no module is. Each calls its argument. Those that end in a jump through a register give no
// return to follow.
asm(R"(
  .macro generated name
    .balign 256
    .globl \name
    \name:
  .endm
  .macro work_and_call
    mov x2, #3
    1: subs x2, x2, #1
    b.ne 1b
    blr x0
    adr x3, 2f
    br x3
    2:
  .endm

  .pushsection .rodata
  generated record_at_the_bottom
    hint 25
    stp x29, x30, [sp, #-48]!
    mov x29, sp
    work_and_call
    ldp x29, x30, [sp], #48
    hint 29
    ret
  generated record_in_the_middle
    sub sp, sp, #64
    stp x29, x30, [sp, #32]
    add x29, sp, #32
    work_and_call
    ldp x29, x30, [sp, #32]
    add sp, sp, #64
    ret
  generated without_record
    sub sp, sp, #64
    str x30, [sp, #40]
    work_and_call
    ldr x30, [sp, #40]
    add sp, sp, #64
    ret
  .balign 256
  .popsection
)");
extern "C" const uint8_t record_at_the_bottom[], record_in_the_middle[], without_record[];

class Generated : public testing::Test {
 protected:
  static constexpr size_t kSize = 256;

  Generated() { stepper_.tables_are_wrong = true; }
  ~Generated() override { munmap(memory_, kSize); }

  void report(ReportedCode::Method method, uint32_t frame_size = 0) {
    const auto start = reinterpret_cast<uint64_t>(memory_);
    stepper_.process.reported = {{start, start + kSize}, method, frame_size};
  }

  void step_through(const uint8_t* code) {
    std::memcpy(memory_, code, kSize);
    __builtin___clear_cache(memory_, memory_ + kSize);
    stepper_.run([&] { call_from_a_frame(reinterpret_cast<Function>(memory_)); });
  }

  Stepper stepper_;

 private:
  using Function = void (*)(void (*)());

  [[gnu::noinline]] static void call_from_a_frame(Function function) {
    function([] {});
    asm volatile("");
  }

  char* memory_ =
      static_cast<char*>(mmap(nullptr, kSize, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
};

TEST_F(Generated, WithAFramePointer) {
  report(ReportedCode::kFramePointer);
  for (const uint8_t* code : {record_at_the_bottom, record_in_the_middle}) step_through(code);
  expect_all_whole(stepper_, 40);
}

TEST_F(Generated, WithAFrameSize) {
  report(ReportedCode::kFrameSize, 8);
  step_through(record_at_the_bottom);
  report(ReportedCode::kFrameSize, 40);
  for (const uint8_t* code : {record_in_the_middle, without_record}) step_through(code);
  expect_all_whole(stepper_, 60);
}

// The size of the frame is never learnt, and the caller's rule needs sp.
TEST_F(Generated, OfARuntimeThatKeepsFramePointers) {
  stepper_.process.keeps_frame_pointers = true;
  for (const uint8_t* code : {record_at_the_bottom, record_in_the_middle}) step_through(code);
  expect_all_whole(stepper_, 40);
}

TEST_F(Generated, UnreportedInventsNoCaller) {
  for (const uint8_t* code : {record_at_the_bottom, record_in_the_middle, without_record}) step_through(code);
  EXPECT_EQ(stepper_.wrong, 0U) << stepper_.first_fault();
  EXPECT_LT(stepper_.cut, stepper_.steps);  // Each step has two walks.
}

// libc's tables say what is right for each of its instructions.
TEST(Libc, TheCodeAloneGivesTheSameFrames) {
  LiveProcess process;
  const auto lookup = std::make_unique<Lookup>();
  process.find_module(reinterpret_cast<uint64_t>(&qsort), lookup->module);
  auto& [space, module, fde, tables, code, interpreter, tracer] = *lookup;
  tables.open(process, module.tables, true);
  code.open(process, module.code, true);
  size_t compared = 0, traced = 0, wrong = 0;
  for (uint64_t pc = module.code.start; pc < module.code.end; pc += 7 * arm64::kInstructionSize) {
    if (find_fde(tables, module.eh_frame_hdr, pc, fde) != Search::kFound) continue;
    const Rule right = reduce_row(*interpreter.run(tables, fde, pc), fde, tables, pc);
    if (right.kind != Rule::kFromSp || arm64::word_at(code, pc) == 0xd503201f) continue;  // Padding never runs.
    ++compared;
    const Rule found = tracer.trace(code, pc, {.bounds = fde.function, .budget = kTraceBudget, .through_calls = true});
    if (found.kind != Rule::kFromSp) continue;
    const bool same_place = found.has(Rule::kInLink) || found.return_offset == right.return_offset;
    const bool is_right = found.cfa_offset == right.cfa_offset && same_place;
    ++(is_right ? traced : wrong);
  }
  EXPECT_GT(compared, 10'000U);
  EXPECT_GT(traced, compared * 3 / 4);
  // A call that never returns can mislead it. The checks of a walk are there for that.
  EXPECT_LE(wrong, compared / 1000);
}

}  // namespace
}  // namespace strobo::unwind
