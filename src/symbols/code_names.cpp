#include "symbols/code_names.h"

#include <algorithm>
#include <cstring>
#include <tuple>

#include "symbols/debug_info.h"

namespace strobo::symbols {
namespace {

using Symbol = ElfFile::Symbol;

constexpr std::string_view kVdsoPrefix = "__vdso_";
constexpr std::string_view kLandingPad = "\xf3\x0f\x1e\xfa";  // endbr64
constexpr std::string_view kJump = "\xe9";
constexpr std::string_view kJumpThroughSlot = "\xff\x25";

uint64_t start_of(const Symbol& symbol) { return symbol.range.start; }

// Of aliases, the one that a programmer would write: "read" sooner than "__GI___libc_read".
auto rank(const Symbol& symbol) {
  const bool is_plain = is_mangled(symbol.name) || symbol.name.starts_with(kVdsoPrefix);
  const size_t underscores = is_plain ? 0 : symbol.name.find_first_not_of('_');
  return std::tuple(symbol.range.start, symbol.range.start == symbol.range.end, !symbol.name.starts_with(kVdsoPrefix),
                    symbol.is_local, underscores, symbol.name.size(), symbol.name);
}

// If `opcode` and a 32-bit displacement stand at `offset`, the address that they point to.
std::optional<uint64_t> jump_target(const ElfFile::CodeSection& section, size_t offset, std::string_view opcode) {
  int32_t displacement = 0;
  const size_t end = offset + opcode.size() + sizeof displacement;
  if (end > section.bytes.size() || !section.bytes.substr(offset).starts_with(opcode)) return std::nullopt;
  std::memcpy(&displacement, &section.bytes[offset + opcode.size()], sizeof displacement);
  return section.range.start + end + displacement;
}

bool holds_stubs(const ElfFile::CodeSection& section) {
  return section.name.starts_with(".plt") || section.name == ".iplt";
}

}  // namespace

CodeNames::CodeNames(ElfFile* code, ElfFile* table) : code_(code), has_all_symbols_(table != nullptr) {
  if (code == nullptr && table == nullptr) return;
  sections_ = (code != nullptr ? code : table)->code_sections();
  symbols_ = (table != nullptr ? table : code)->symbols();
  for (Symbol& symbol : symbols_) symbol.name = symbol.name.substr(0, symbol.name.find('@', 1));  // Its version.
  if (code != nullptr && code->is_x86()) follow_vdso_jumps();
  sort_symbols();
}

// The vDSO has no symbol table, and some of its exports only jump to the function that does the work.
void CodeNames::follow_vdso_jumps() {
  for (size_t i = 0, count = symbols_.size(); i < count; ++i) {
    const Symbol symbol = symbols_[i];
    const ElfFile::CodeSection* section = symbol.name.starts_with(kVdsoPrefix) ? section_at(start_of(symbol)) : nullptr;
    if (section == nullptr || start_of(symbol) - section->range.start >= section->bytes.size()) continue;
    size_t offset = start_of(symbol) - section->range.start;
    if (section->bytes.substr(offset).starts_with(kLandingPad)) offset += kLandingPad.size();
    if (const std::optional<uint64_t> target = jump_target(*section, offset, kJump)) {
      symbols_.push_back({symbol.name, {*target, *target}});
    }
  }
}

void CodeNames::sort_symbols() {
  std::ranges::sort(symbols_, [](const Symbol& a, const Symbol& b) {
    return start_of(a) != start_of(b) ? start_of(a) < start_of(b) : rank(a) < rank(b);
  });
  symbols_.erase(std::ranges::unique(symbols_, {}, start_of).begin(), symbols_.end());
  uint64_t furthest = 0;
  for (const Symbol& symbol : symbols_) furthest_ends_.push_back(furthest = std::max(furthest, symbol.range.end));
}

const ElfFile::CodeSection* CodeNames::section_at(uint64_t address) const {
  const auto section =
      std::ranges::find_if(sections_, [&](const ElfFile::CodeSection& code) { return code.range.contains(address); });
  return section == sections_.end() ? nullptr : &*section;
}

std::optional<uint64_t> CodeNames::function_start(uint64_t address) {
  if (!functions_) functions_ = code_ == nullptr ? std::vector<AddressRange>() : unwind_ranges(*code_);
  const auto after = std::ranges::upper_bound(*functions_, address, {}, &AddressRange::start);
  if (after == functions_->begin() || !(after - 1)->contains(address)) return std::nullopt;
  return (after - 1)->start;
}

const Symbol* CodeNames::symbol_at(uint64_t address) {
  const size_t after = std::ranges::upper_bound(symbols_, address, {}, start_of) - symbols_.begin();
  for (size_t i = after; i != 0 && furthest_ends_[i - 1] > address; --i) {
    if (symbols_[i - 1].range.contains(address)) return &symbols_[i - 1];
  }

  // Assembly often has labels without sizes. One reaches to the next symbol, unless another function begins before.
  if (after == 0) return nullptr;
  const Symbol& label = symbols_[after - 1];
  const ElfFile::CodeSection* section = section_at(address);
  if (label.range.start != label.range.end || section == nullptr || !section->range.contains(start_of(label))) {
    return nullptr;
  }
  const std::optional<uint64_t> start = function_start(address);
  return (start ? *start <= start_of(label) : has_all_symbols_) ? &label : nullptr;
}

// Linkers lay stubs out differently, but each takes 8 or 16 aligned bytes and has one jump through its target's slot.
FunctionName CodeNames::stub_name(const ElfFile::CodeSection& section, uint64_t address) {
  if (!slots_) {
    slots_.emplace();
    for (const ElfFile::Slot& slot : code_->slots()) slots_->emplace(slot.address, slot);
  }
  const auto slot_in = [&](size_t offset, size_t size) -> const ElfFile::Slot* {
    for (const size_t end = offset + size; offset < end; ++offset) {
      const std::optional<uint64_t> target = jump_target(section, offset, kJumpThroughSlot);
      if (const auto slot = target ? slots_->find(*target) : slots_->end(); slot != slots_->end()) return &slot->second;
    }
    return nullptr;
  };
  const size_t offset = address - section.range.start;
  const ElfFile::Slot* slot = slot_in(offset / 8 * 8, 8);
  if (slot == nullptr) slot = slot_in(offset / 16 * 16, 16);

  const Symbol* resolver = slot != nullptr && slot->symbol.empty() ? symbol_at(slot->resolver) : nullptr;
  if (slot == nullptr || (slot->symbol.empty() && resolver == nullptr)) return {"[plt]"};
  return {demangle(resolver != nullptr ? resolver->name : slot->symbol).name + "@plt"};
}

std::optional<FunctionName> CodeNames::name_at(uint64_t address) {
  if (const ElfFile::CodeSection* section = section_at(address); section != nullptr && holds_stubs(*section)) {
    if (code_ == nullptr || !code_->is_x86()) return std::nullopt;
    return stub_name(*section, address);
  }
  const Symbol* symbol = symbol_at(address);
  return symbol == nullptr ? std::nullopt : std::optional(demangle(symbol->name));
}

}  // namespace strobo::symbols
