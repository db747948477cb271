// The tables of Windows and macOS: in real files, whose code runs here, and in a fake process.
#include <gtest/gtest.h>

#include <fstream>
#include <map>
#include <set>

#include "unwind/compact_encoding.h"
#include "unwind/compact_index.h"
#include "unwind/fake_process.h"
#include "unwind/image.h"
#include "unwind/stepper.h"

namespace strobo::unwind {
namespace {

const std::string own_processor = kHasLink ? "arm64" : "x86_64";

[[gnu::noinline]] void imported() { asm volatile(""); }

std::string name_of(const testing::TestParamInfo<std::string>& info) {
  return info.param.substr(0, info.param.find('.'));
}

class ForeignCode : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (!image_.exists()) GTEST_SKIP() << "Clang, lld or llvm-objdump is not installed.";
    stepper_.process.add_image(image_.module);
    stepper_.tables_are_wrong = true;
  }

  // Windows' arguments are in the registers of System V's fourth and third, and above its return address is room
  // that it may use.
  void run(long which) {
    using Function = void (*)(long, void (*)(), void (*)(), long, long, long, long, long, long, long);
    const auto function = reinterpret_cast<Function>(image_.entry);
    stepper_.run([&] { function(which, imported, imported, which, 0, 0, 0, 0, 0, 0); });
  }

  Image image_{GetParam(), imported};
  Stepper stepper_;
};

TEST_P(ForeignCode, IsWholeAtEveryInstruction) {
  run(0);
  expect_all_whole(stepper_, 600);
}

TEST_P(ForeignCode, RecoversSavedRegisters) {
  run(1);
  if (GetParam().ends_with(".dll")) return expect_all_whole(stepper_, 100);
  // Mach-O's tables do not say whether an interrupted function has saved them yet. Each step has two walks.
  EXPECT_EQ(stepper_.wrong, 0U) << stepper_.first_fault();
  EXPECT_LT(stepper_.cut, stepper_.steps * 2 - 100);
}

std::vector<std::string> runnable_images() {
  std::vector<std::string> files;
  for (const char* build : {"_o0", "_o2", "_frameless"}) files.push_back(own_processor + build + ".macho");
  if (!kHasLink) files.insert(files.end(), {"clang_o0.dll", "clang_o2.dll"});
  return files;
}

INSTANTIATE_TEST_SUITE_P(Images, ForeignCode, testing::ValuesIn(runnable_images()), name_of);

class CompactIndex : public testing::TestWithParam<std::string> {
 protected:
  // Compares every entry with llvm-objdump's, and notes what they cover.
  void compare(const std::string& name) {
    const Image image(name + ".macho");
    if (!image.exists()) GTEST_SKIP() << "Clang, lld or llvm-objdump is not installed.";
    const std::map<uint64_t, uint32_t> listed = read_listing(name);
    ASSERT_GT(listed.size(), 700U);
    FakeProcess unused;
    ModuleReader tables;
    tables.open(unused, image.module.index, true);
    const uint64_t base = image.module.base;
    compact::Entry entry;
    for (auto one = listed.begin(), next = std::next(one); next != listed.end(); one = next++) {
      for (const uint64_t offset : {one->first, next->first - 1}) {
        ASSERT_EQ(compact::find_entry(tables, image.module, base + offset, entry), Search::kFound) << offset;
        ASSERT_EQ(entry.encoding, one->second) << offset;
        ASSERT_EQ(entry.functions.start, base + one->first);
        ASSERT_EQ(entry.functions.end, base + next->first);
      }
      modes_.insert((GetParam() == "arm64" ? arm64::decode_compact : x86::decode_compact)(entry.encoding).mode);
    }
    for (const uint64_t offset : {listed.begin()->first - 1, listed.rbegin()->first}) {
      EXPECT_EQ(compact::find_entry(tables, image.module, base + offset, entry), Search::kAbsent);
    }
  }

  std::set<CompactFrame::Mode> modes_;
  bool has_regular_page_ = false, has_compressed_page_ = false;

 private:
  // Encodings by offset. The last offset is the end of the code.
  std::map<uint64_t, uint32_t> read_listing(const std::string& name) {
    std::map<uint64_t, uint32_t> listed;
    std::ifstream file(STROBO_IMAGE_DIR "/" + name + ".txt");
    for (std::string line; std::getline(file, line);) {
      const size_t offset = line.find("]: function offset="), encoding = line.find("encoding");
      if (offset == std::string::npos) continue;
      uint32_t& value = listed[std::stoul(line.substr(line.find('=', offset) + 1), nullptr, 16)];
      if (encoding == std::string::npos) continue;
      value = std::stoul(line.substr(line.find('=', encoding) + 1), nullptr, 16);
      (line.find("encoding[") == std::string::npos ? has_regular_page_ : has_compressed_page_) = true;
    }
    return listed;
  }
};

TEST_P(CompactIndex, AgreesWithLlvmObjdump) {
  for (const char* build : {"_o0", "_o2", "_frameless"}) compare(GetParam() + build);
  if (IsSkipped()) return;
  EXPECT_TRUE(has_regular_page_ && has_compressed_page_);
  EXPECT_EQ(modes_.size(), GetParam() == "arm64" ? 4U : 5U);
}

INSTANTIATE_TEST_SUITE_P(Processors, CompactIndex, testing::Values("x86_64", "arm64"), name_of);

using Slots = std::map<size_t, int>;

Slots slots_of(const CompactFrame& frame) {
  Slots slots;
  for (size_t number = 0; number < frame.slots.size(); ++number) {
    if (frame.slots[number] != 0) slots[number] = frame.slots[number];
  }
  return slots;
}

// Clang's assembler gives these encodings to functions with these places.
TEST(CompactEncoding, SaysWhereEachRegisterIsSaved) {
  EXPECT_EQ(slots_of(x86::decode_compact(0x01030161)), (Slots{{3, -40}, {14, -32}, {15, -24}, {6, -16}, {16, -8}}));
  EXPECT_EQ(slots_of(x86::decode_compact(0x02081800)),
            (Slots{{3, -56}, {12, -48}, {13, -40}, {14, -32}, {15, -24}, {6, -16}, {16, -8}}));
  EXPECT_EQ(slots_of(x86::decode_compact(0x02040c0b)), (Slots{{3, -32}, {14, -24}, {6, -16}, {16, -8}}));
  EXPECT_EQ(slots_of(arm64::decode_compact(0x04000003)),
            (Slots{{19, -24}, {20, -32}, {21, -40}, {22, -48}, {29, -16}, {30, -8}}));
  EXPECT_EQ(slots_of(arm64::decode_compact(0x02003010)), (Slots{{27, -8}, {28, -16}}));
  EXPECT_EQ(arm64::decode_compact(0x02003010).size, 48U);
}

TEST(CompactEncoding, HasOneForEachOrderOfPushes) {
  size_t orders = 1;
  for (uint32_t count = 0; count <= 7; orders *= 6 - count++) {
    std::set<Slots> found;
    size_t accepted = 0;
    for (uint32_t order = 0; order < 1024; ++order) {
      const CompactFrame frame = x86::decode_compact(0x02080000 | count << 10 | order);
      if (frame.mode == CompactFrame::kNone) continue;
      ++accepted;
      if (slots_of(frame).size() == count + 1) found.insert(slots_of(frame));
    }
    EXPECT_EQ(accepted, orders) << count;
    EXPECT_EQ(found.size(), orders) << count;
  }
}

// Three functions: a thread's entry, which has no encoding, and two that make a frame and call through a register.
class MacosFrames : public testing::Test {
 protected:
  static constexpr uint64_t kBase = 0x1'0000'0000, kStack = 0x2'0000'0000;
  static constexpr uint64_t kEntry = kBase + 64, kFunction = kBase + 96, kTrampoline = kBase + 128;
  static constexpr uint64_t kInEntry = kEntry + (kHasLink ? 8 : 15), kAfterCall = kHasLink ? 12 : 6;

  MacosFrames() {
    const Buffer entry = kHasLink
                             ? words({0xa9bf7fff, 0x94000007, 0xd4200020})
                             : Buffer{0x6a, 0, 0x55, 0x48, 0x89, 0xe5, 0x48, 0x83, 0xec, 16, 0xe8, 17, 0, 0, 0, 0xf4};
    const Buffer function = kHasLink ? words({0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0})
                                     : Buffer{0x55, 0x48, 0x89, 0xe5, 0xff, 0xd0, 0x5d, 0xc3};
    Buffer code(kEntry - kBase);
    for (const Buffer& part : {entry, function, function}) {
      append(code, part);
      code.resize((code.size() + 31) / 32 * 32);
    }
    const uint32_t framed = kHasLink ? 0x04000000 : 0x01000000;
    const Range index = process_.map(
        kBase + 0x1000, words({1, 0, 0, 0, 0, 28, 2, 64, 52, 0, 160, 0, 0, 2, 0x20008, 64, 0, 96, framed}));
    process_.module = {1, false, process_.map(kBase, code), index, 0, &kCompactTables, kBase, index};
    process_.extent = {kBase, index.end};
    process_.trampoline = kTrampoline;
  }

  static Buffer words(std::initializer_list<uint32_t> values) {
    Buffer bytes;
    for (const uint32_t value : values) append(bytes, value);
    return bytes;
  }

  // From the function's call, with its frame record first on the stack. Empty unless it is whole.
  Addresses walk(const Addresses& stack) {
    process_.map_words(kStack, stack);
    WalkRequest request;
    request.registers.set(Registers::kPc, kFunction + kAfterCall);
    for (const unsigned number : {Registers::kSp, Registers::kFp}) request.registers.set(number, kStack);
    const Walk walk = walker_.walk(request, process_);
    return walk.end == WalkEnd::kRoot ? addresses_of(walk) : Addresses{};
  }

  FakeProcess process_;
  std::unique_ptr<RuleCache> cache_ = std::make_unique<RuleCache>();
  OwnedWalker walker_{*cache_};
};

TEST_F(MacosFrames, TheRootsAreAThreadsEntryAndAReturnAddressOfZero) {
  EXPECT_EQ(walk({0, kInEntry}), (Addresses{kInEntry - 1, kFunction + kAfterCall}));
  EXPECT_EQ(walk({kStack + 16, kFunction + kAfterCall, 0, 0}),
            (Addresses{kFunction + kAfterCall - 1, kFunction + kAfterCall}));
  EXPECT_EQ(walk({0, 8}), Addresses{});
}

// The signal comes at the function's first instruction, where its caller is not in a frame record.
TEST_F(MacosFrames, ASignalLeadsToTheInterruptedRegisters) {
  for (const uint64_t context_size : {816, 1032, 2632}) {
    constexpr size_t kKernelsPart = 4, kInterruptedSp = 400;
    const size_t context = kKernelsPart + (kHasLink ? 20 : 1);
    const size_t size_field = kHasLink ? context - 2 : context + (context_size + 144) / 8;
    Addresses stack = {kStack + 16, kTrampoline + kAfterCall, 0, kFunction + kAfterCall};  // The last is stale.
    stack.resize(kInterruptedSp + 1, kInEntry + 1);
    stack[size_field] = context_size;
    stack[size_field + 1] = kStack + 8 * context;
    stack[context + 2 + Registers::kSp] = kStack + 8 * kInterruptedSp;
    stack[context + 2 + Registers::kPc] = kFunction;
    stack[kHasLink ? context + 2 + Registers::kLink : kInterruptedSp] = kInEntry;
    EXPECT_EQ(walk(stack), (Addresses{kInEntry - 1, kFunction, kTrampoline + kAfterCall - 1, kFunction + kAfterCall}));
    stack[size_field + 1] += 16;
    EXPECT_EQ(walk(stack), Addresses{});
  }
}

}  // namespace
}  // namespace strobo::unwind
