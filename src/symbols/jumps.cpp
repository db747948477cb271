#include "symbols/jumps.h"

#include "symbols/bytes.h"

namespace strobo::symbols {
namespace {

using CodeSection = ObjectFile::CodeSection;

constexpr std::string_view kX86LandingPad = "\xf3\x0f\x1e\xfa";  // endbr64
constexpr uint32_t kArm64LandingPad = 0xd503'245f;               // bti c

// If `opcode` and a 32-bit displacement stand at `offset`, the address that they point to.
std::optional<uint64_t> x86_target(const CodeSection& section, uint64_t offset, std::string_view opcode) {
  const std::string_view jump = part_of(section.bytes, offset, opcode.size() + sizeof(int32_t));
  if (!jump.starts_with(opcode)) return std::nullopt;
  return section.range.start + offset + jump.size() + value_at<int32_t>(jump, opcode.size());
}

// Linkers lay stubs out differently, but each takes 8 or 16 aligned bytes and has one jump through its target's slot.
std::vector<uint64_t> x86_slots(const CodeSection& section, uint64_t offset) {
  std::vector<uint64_t> slots;
  for (const uint64_t size : {8, 16}) {
    for (uint64_t i = 0; i < size; ++i) {
      if (const auto slot = x86_target(section, offset / size * size + i, "\xff\x25")) slots.push_back(*slot);
    }
  }
  return slots;
}

int64_t with_sign(uint64_t value, int bits) { return static_cast<int64_t>(value << (64 - bits)) >> (64 - bits); }

// A stub is "adrp x16, PAGE; ldr x17, [x16, OFFSET]" and soon after "br x17", and may begin with a landing pad.
std::vector<uint64_t> arm64_slots(const CodeSection& section, uint64_t offset) {
  constexpr uint32_t kPageMask = 0x9f00'001f, kPage = 0x9000'0010, kLoadMask = 0xffc0'03ff, kLoad = 0xf940'0211;
  constexpr uint32_t kJump = 0xd61f'0220;
  constexpr int kLongestStub = 6;
  const auto word = [&](uint64_t at) { return value_at<uint32_t>(section.bytes, at); };
  offset = offset / 4 * 4 + (word(offset / 4 * 4) == kArm64LandingPad ? 4 : 0);
  for (int back = 0; back < kLongestStub && (back == 0 || word(offset) != kJump); ++back, offset -= 4) {
    const uint32_t page = word(offset);
    const uint32_t load = word(offset + 4);
    if ((page & kPageMask) != kPage || (load & kLoadMask) != kLoad) continue;
    const uint64_t pages = with_sign((page >> 5 & 0x7ffff) << 2 | (page >> 29 & 3), 21);
    return {((section.range.start + offset) / 4096 + pages) * 4096 + uint64_t{load >> 10 & 0xfff} * 8};
  }
  return {};
}

}  // namespace

std::optional<uint64_t> first_jump(const CodeSection& section, uint64_t function, bool is_x86) {
  uint64_t offset = function - section.range.start;
  if (is_x86) {
    if (part_of(section.bytes, offset, kX86LandingPad.size()) == kX86LandingPad) offset += kX86LandingPad.size();
    return x86_target(section, offset, "\xe9");
  }
  constexpr uint32_t kBranch = 5;
  if (value_at<uint32_t>(section.bytes, offset) == kArm64LandingPad) offset += 4;
  const auto instruction = value_at<uint32_t>(section.bytes, offset);
  if (instruction >> 26 != kBranch) return std::nullopt;
  return section.range.start + offset + with_sign(instruction, 26) * 4;
}

std::vector<uint64_t> slots_near(const CodeSection& section, uint64_t address, bool is_x86) {
  return (is_x86 ? x86_slots : arm64_slots)(section, address - section.range.start);
}

}  // namespace strobo::symbols
