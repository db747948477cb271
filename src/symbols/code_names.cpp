#include "symbols/code_names.h"

#include <algorithm>
#include <iterator>
#include <tuple>

#include "symbols/jumps.h"

namespace strobo::symbols {
namespace {

using Symbol = ObjectFile::Symbol;

bool is_vdso_export(const Symbol& symbol) {
  return symbol.name.starts_with("__vdso_") || symbol.name.starts_with("__kernel_");
}

uint64_t start_of(const Symbol& symbol) { return symbol.range.start; }

// Of aliases, the one that a programmer would write: "read" sooner than "__GI___libc_read".
auto rank(const Symbol& symbol) {
  const bool is_plain = is_mangled(symbol.name) || is_vdso_export(symbol);
  const size_t underscores = is_plain ? 0 : symbol.name.find_first_not_of('_');
  return std::tuple(symbol.range.start, symbol.range.start == symbol.range.end, !is_vdso_export(symbol),
                    symbol.is_local, underscores, symbol.name.size(), symbol.name);
}

bool holds_stubs(const ObjectFile::CodeSection& section) {
  return section.name.starts_with(".plt") || section.name == ".iplt";
}

}  // namespace

bool is_before_or_better(const Symbol& a, const Symbol& b) {
  return start_of(a) != start_of(b) ? start_of(a) < start_of(b) : rank(a) < rank(b);
}

CodeNames::CodeNames(ObjectFile* code, ObjectFile* table) : code_(code), has_all_symbols_(table != nullptr) {
  if (code == nullptr && table == nullptr) return;
  sections_ = (code != nullptr ? code : table)->code_sections();
  symbols_ = (table != nullptr ? table : code)->symbols();
  if ((code != nullptr ? code : table)->format() == ObjectFile::Format::kElf) {
    for (Symbol& symbol : symbols_) symbol.name = symbol.name.substr(0, symbol.name.find('@', 1));  // Its version.
    if (code != nullptr) follow_vdso_jumps();
  } else if (code != nullptr && table != nullptr && code != table) {
    std::ranges::copy_if(code->symbols(), std::back_inserter(symbols_), &Symbol::is_stub);
  }
  sort_symbols();
}

// The vDSO has no symbol table, and some of its exports only jump to the function that does the work.
void CodeNames::follow_vdso_jumps() {
  for (size_t i = 0, count = symbols_.size(); i < count; ++i) {
    const Symbol symbol = symbols_[i];
    const ObjectFile::CodeSection* section = is_vdso_export(symbol) ? section_at(start_of(symbol)) : nullptr;
    if (section == nullptr || start_of(symbol) - section->range.start >= section->bytes.size()) continue;
    if (const std::optional<uint64_t> target = first_jump(*section, start_of(symbol), code_->is_x86()))
      symbols_.push_back({symbol.name, {*target, *target}});
  }
}

void CodeNames::sort_symbols() {
  std::ranges::sort(symbols_, is_before_or_better);
  symbols_.erase(std::ranges::unique(symbols_, {}, start_of).begin(), symbols_.end());
  uint64_t furthest = 0;
  for (const Symbol& symbol : symbols_) furthest_ends_.push_back(furthest = std::max(furthest, symbol.range.end));
}

const ObjectFile::CodeSection* CodeNames::section_at(uint64_t address) const {
  const auto section = std::ranges::find_if(
      sections_, [&](const ObjectFile::CodeSection& code) { return code.range.contains(address); });
  return section == sections_.end() ? nullptr : &*section;
}

std::optional<uint64_t> CodeNames::function_start(uint64_t address) {
  using Function = ObjectFile::FunctionRange;
  if (!functions_) functions_ = code_ == nullptr ? std::vector<Function>() : code_->functions();
  const auto after =
      std::ranges::upper_bound(*functions_, address, {}, [](const Function& part) { return part.range.start; });
  if (after == functions_->begin() || !(after - 1)->range.contains(address)) return std::nullopt;
  return (after - 1)->function;
}

const Symbol* CodeNames::symbol_at(uint64_t address) {
  const size_t after = std::ranges::upper_bound(symbols_, address, {}, start_of) - symbols_.begin();
  for (size_t i = after; i != 0 && furthest_ends_[i - 1] > address; --i) {
    if (symbols_[i - 1].range.contains(address)) return &symbols_[i - 1];
  }

  // Assembly often has labels without sizes. One reaches to the next symbol, unless another function begins before.
  if (after == 0) return nullptr;
  const Symbol& label = symbols_[after - 1];
  const ObjectFile::CodeSection* section = section_at(address);
  if (label.range.start != label.range.end || section == nullptr || !section->range.contains(start_of(label))) {
    return nullptr;
  }
  const std::optional<uint64_t> start = function_start(address);
  return (start ? *start <= start_of(label) : has_all_symbols_) ? &label : nullptr;
}

FunctionName CodeNames::stub_name(const ObjectFile::CodeSection& section, uint64_t address) {
  if (!slots_) {
    slots_.emplace();
    for (const ObjectFile::Slot& slot : code_->slots()) slots_->emplace(slot.address, slot);
  }
  const ObjectFile::Slot* slot = nullptr;
  for (const uint64_t target : slots_near(section, address, code_->is_x86())) {
    if (const auto found = slots_->find(target); slot == nullptr && found != slots_->end()) slot = &found->second;
  }
  const Symbol* resolver = slot != nullptr && slot->symbol.empty() ? symbol_at(slot->resolver) : nullptr;
  if (slot == nullptr || (slot->symbol.empty() && resolver == nullptr)) return {"[plt]"};
  return {demangle(resolver != nullptr ? resolver->name : slot->symbol).name + "@plt"};
}

std::optional<FunctionName> CodeNames::name_at(uint64_t address) {
  if (const ObjectFile::CodeSection* section = section_at(address); section != nullptr && holds_stubs(*section)) {
    if (code_ == nullptr) return std::nullopt;
    return stub_name(*section, address);
  }
  const Symbol* symbol = symbol_at(address);
  if (symbol == nullptr) return std::nullopt;
  return symbol->is_stub ? FunctionName{demangle(symbol->name).name + "@stub"} : demangle(symbol->name);
}

}  // namespace strobo::symbols
