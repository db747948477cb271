// SIGNAL-SAFE.
#include "unwind/pe_unwind_info.h"

#include <array>
#include <optional>

#include "unwind/dwarf_cursor.h"
#include "unwind/sorted_table.h"

namespace strobo::unwind::pe {
namespace {

constexpr int kLongestChain = 32, kMostParts = 16;
constexpr int64_t kLargestFrame = 1 << 30;

// UWOP_*.
enum Operation : uint8_t {
  kPush = 0,
  kAllocateLarge = 1,
  kAllocateSmall = 2,
  kSetFrameRegister = 3,
  kSave = 4,
  kSaveFar = 5,
  kEpilogue = 6,  // In version 2.
  kSaveVector = 8,
  kSaveVectorFar = 9,
  kMachineFrame = 10,
};

struct InfoHeader {
  uint8_t version_and_flags, prologue_size, slot_count, frame_register_and_offset;

  int version() const { return version_and_flags & 7; }
  bool is_chained() const { return (version_and_flags & 0x20) != 0; }
};

// The entry's `info` may name another entry, whose tables it shares.
bool read_header(ModuleReader& tables, uint64_t base, Entry& entry, InfoHeader& header) {
  if (entry.info % 2 != 0 && !tables.read(base + entry.info - 1, entry)) return false;
  return tables.read(base + entry.info, header) && (header.version() == 1 || header.version() == 2);
}

// Undoes a prologue, last instruction first. Places are counted from the stack pointer that it has left.
class Prologue {
 public:
  // The instructions that end more than `reached` bytes into it have not run.
  bool undo(DwarfCursor codes, InfoHeader header, uint64_t reached) {
    start_ = place_;
    while (!codes.at_end() && !is_interrupt_) {
      const bool has_run = codes.byte() <= reached;
      const uint8_t code = codes.byte();
      const int64_t amount = read_amount(codes, code, header);
      if (has_run) undo_one(code, amount, header);
    }
    return !codes.failed() && place_ < kLargestFrame;
  }

  bool finish(CfiRow& row, bool& is_interrupt) const {
    const int64_t cfa = place_ + 8;
    row = entry_row();
    row.cfa_offset = static_cast<int32_t>(frame_base_ ? cfa - *frame_base_ - frame_offset_ : cfa);
    if (frame_base_) row.cfa.value = frame_register_;
    for (size_t number = 0; number < slots_.size(); ++number) {
      const Slot& slot = slots_[number];
      if (slot.kind == Slot::kNone) continue;
      const int64_t place = slot.offset + (slot.kind == Slot::kSaved ? frame_base_.value_or(slot.base) : slot.base);
      if (place >= kLargestFrame || number == Registers::kSp) return false;
      row.registers[number] = {Location::kAtOffset, static_cast<int32_t>(place - cfa)};
    }
    // Above rip lie cs, the flags and rsp.
    if (is_interrupt_) row.registers[Registers::kSp] = {Location::kAtOffset, 16};
    is_interrupt = is_interrupt_;
    return true;
  }

 private:
  struct Slot {
    // A saved register's offset is from the frame register's base, if the function has one.
    enum Kind : uint8_t { kNone, kPushed, kSaved } kind = kNone;
    int32_t base = 0;
    int64_t offset = 0;
  };

  static int64_t read_amount(DwarfCursor& codes, uint8_t code, InfoHeader header) {
    const int detail = code >> 4;
    switch (code & 15) {
      case kAllocateSmall:
        return detail * 8 + 8;
      case kAllocateLarge:
        return detail == 0 ? int64_t{codes.fixed<uint16_t>()} * 8 : codes.fixed<uint32_t>();
      case kSave:
      case kSaveVector:
        return int64_t{codes.fixed<uint16_t>()} * 8;
      case kSaveFar:
      case kSaveVectorFar:
        return codes.fixed<uint32_t>();
      case kPush:
      case kMachineFrame:
        return 0;
      case kSetFrameRegister:
        if (header.frame_register_and_offset % 16 == 0) codes.fail();
        return 0;
      case kEpilogue:  // They only say where the epilogues are, which the code shows as well.
        if (header.version() != 2) codes.fail();
        return 0;
      default:
        codes.fail();
        return 0;
    }
  }

  void undo_one(uint8_t code, int64_t amount, InfoHeader header) {
    Slot& slot = slots_[dwarf_number(code >> 4)];
    switch (code & 15) {
      case kPush:
        slot = {Slot::kPushed, 0, place_};
        place_ += 8;
        break;
      case kAllocateSmall:
      case kAllocateLarge:
        place_ += amount;
        break;
      case kSetFrameRegister:
        frame_base_ = place_;
        frame_register_ = dwarf_number(header.frame_register_and_offset);
        frame_offset_ = header.frame_register_and_offset / 16 * 16;
        break;
      case kSave:
      case kSaveFar:
        slot = {Slot::kSaved, static_cast<int32_t>(start_), amount};
        break;
      case kMachineFrame:
        place_ += code >> 4 != 0 ? 8 : 0;  // An error code.
        is_interrupt_ = true;
        break;
      default:
        break;
    }
  }

  int64_t place_ = 0, start_ = 0;
  std::optional<int64_t> frame_base_;  // The stack pointer when the frame register was set.
  int32_t frame_register_ = 0, frame_offset_ = 0;
  bool is_interrupt_ = false;
  std::array<Slot, 16> slots_;
};

}  // namespace

uint8_t dwarf_number(unsigned number) {
  constexpr std::array<uint8_t, 16> kNumbers = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
  return kNumbers[number % kNumbers.size()];
}

CfiRow entry_row() {
  CfiRow row{.cfa = {Location::kInRegister, Registers::kSp}, .cfa_offset = 8};
  row.registers[Registers::kPc] = {Location::kAtOffset, -8};
  return row;
}

Search find_entry(ModuleReader& tables, const ModuleTables& module, uint64_t address, Entry& entry) {
  const uint64_t count =
      module.index.end > module.index.start ? (module.index.end - module.index.start) / sizeof entry : 0;
  uint64_t index = 0;
  const Search search = find_last_before(tables, module.index.start, count, address - module.base, entry, index);
  return search == Search::kFound && address - module.base >= entry.end ? Search::kAbsent : search;
}

uint32_t end_of_parts(ModuleReader& tables, const ModuleTables& module, Entry entry) {
  uint32_t end = entry.end;
  for (int i = 0; i < kMostParts && find_entry(tables, module, module.base + end, entry) == Search::kFound; ++i) {
    InfoHeader header{};
    if (entry.info % 2 == 0 && (!tables.read(module.base + entry.info, header) || !header.is_chained())) break;
    end = entry.end;
  }
  return end;
}

bool describe_prologue(ModuleReader& tables, uint64_t base, Entry entry, uint64_t pc, CfiRow& row, bool& is_interrupt) {
  Prologue prologue;
  for (int link = 0; link < kLongestChain; ++link) {
    InfoHeader header{};
    if (!read_header(tables, base, entry, header)) return false;
    // All of the prologues have run that this part is chained to.
    const uint64_t offset = pc - base - entry.start;
    const uint64_t reached = link == 0 && offset < header.prologue_size ? offset : UINT64_MAX;
    const uint64_t codes = base + entry.info + sizeof header;
    if (!prologue.undo({tables, {codes, codes + uint64_t{2} * header.slot_count}}, header, reached)) return false;
    if (!header.is_chained()) return prologue.finish(row, is_interrupt);
    if (!tables.read(codes + (header.slot_count + uint64_t{1}) / 2 * 4, entry)) return false;
  }
  return false;
}

}  // namespace strobo::unwind::pe
