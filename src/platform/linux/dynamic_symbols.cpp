#include "platform/linux/dynamic_symbols.h"

#include <linux/futex.h>
#include <sys/mman.h>

#include <utility>

#include "c_library.h"
#include "platform/linux/syscall.h"
#include "platform/modules.h"

namespace strobo::platform {
namespace {

// The words of DT_GNU_HASH: these four, a filter of two words an entry, the buckets, and a word for each symbol.
enum : uint8_t { kBucketCount, kFirstSymbol, kFilterSize, kHeaderWords = 4 };

const uint32_t* buckets_of(const uint32_t* hashes) { return hashes + kHeaderWords + size_t{2} * hashes[kFilterSize]; }

// Has the kernel add 0 to it, which cannot fault.
bool is_writable(const uint64_t* word) {
  return sys(SYS_futex, word, FUTEX_WAKE_OP_PRIVATE, 0, 0, word, FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) >= 0;
}

}  // namespace

DynamicModule::DynamicModule(const dl_phdr_info& info) : info_(info) {
  std::array<uint64_t, DT_JMPREL + 1> values{};
  // The loader has added the bias, unless the section is read-only.
  const auto address = [&](uint64_t value) { return value != 0 && value < bias() ? value + bias() : value; };
  for (const Elf64_Phdr& segment : std::span(info.dlpi_phdr, info.dlpi_phnum)) {
    if (segment.p_type != PT_DYNAMIC) continue;
    for (const auto* entry = reinterpret_cast<const Elf64_Dyn*>(bias() + segment.p_vaddr); entry->d_tag != DT_NULL;
         ++entry) {
      if (entry->d_tag == DT_GNU_HASH) hashes_ = reinterpret_cast<const uint32_t*>(address(entry->d_un.d_ptr));
      if (static_cast<uint64_t>(entry->d_tag) < values.size()) values[entry->d_tag] = entry->d_un.d_val;
    }
  }
  symbols_ = reinterpret_cast<const Elf64_Sym*>(address(values[DT_SYMTAB]));
  names_ = reinterpret_cast<const char*>(address(values[DT_STRTAB]));
  const auto table = [&](size_t start, size_t size) {
    return std::span(reinterpret_cast<const Elf64_Rela*>(address(values[start])), values[size] / sizeof(Elf64_Rela));
  };
  data_relocations_ = table(DT_RELA, DT_RELASZ);
  call_relocations_ = table(DT_JMPREL, DT_PLTRELSZ);
}

uint32_t DynamicModule::first_candidate(std::string_view name) const {
  if (hashes_ == nullptr || hashes_[kBucketCount] == 0) return 0;
  uint32_t hash = 5381;
  for (const char letter : name) hash = hash * 33 + static_cast<uint8_t>(letter);
  return buckets_of(hashes_)[hash % hashes_[kBucketCount]];
}

uint32_t DynamicModule::next_candidate(uint32_t index) const {
  const bool is_last = (buckets_of(hashes_)[hashes_[kBucketCount] + index - hashes_[kFirstSymbol]] & 1) != 0;
  return is_last ? 0 : index + 1;
}

bool DynamicModule::store(const uint64_t* word, uint64_t value) const {
  const auto address = reinterpret_cast<uint64_t>(word);
  const auto page_of = [](uint64_t at) { return at / page_size() * page_size(); };
  int protection = 0;
  bool is_sealed = false;
  for (const Elf64_Phdr& segment : std::span(info_.dlpi_phdr, info_.dlpi_phnum)) {
    const uint64_t start = bias() + segment.p_vaddr, end = start + segment.p_memsz;
    is_sealed |= segment.p_type == PT_GNU_RELRO && address >= page_of(start) && address < page_of(end);
    if (segment.p_type != PT_LOAD || address < start || address >= end) continue;
    protection =
        PROT_READ | ((segment.p_flags & PF_W) != 0 ? PROT_WRITE : 0) | ((segment.p_flags & PF_X) != 0 ? PROT_EXEC : 0);
  }
  if (protection == 0 || address % sizeof *word != 0) return false;
  // The loader has yet to seal it, and would fault if this did so first.
  if (is_sealed && !finds_only_relocated_objects() && is_writable(word)) return false;
  if (is_sealed) protection &= ~PROT_WRITE;
  const bool is_guarded = (protection & PROT_WRITE) == 0;
  if (is_guarded && sys(SYS_mprotect, page_of(address), page_size(), protection | PROT_WRITE) != 0) return false;
  __atomic_store_n(const_cast<uint64_t*>(word), value, __ATOMIC_SEQ_CST);
  if (is_guarded) sys(SYS_mprotect, page_of(address), page_size(), protection);
  return true;
}

void for_each_module(void (*visit)(const DynamicModule&, void*), void* argument) {
  std::pair call(visit, argument);
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t /*size*/, void* raw) {
        const auto& [function, its_argument] = *static_cast<decltype(call)*>(raw);
        for (const Elf64_Phdr& segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
          if (segment.p_type == PT_DYNAMIC && has_module_at(info->dlpi_addr + segment.p_vaddr)) {
            function(DynamicModule(*info), its_argument);
          }
        }
        return 0;
      },
      &call);
}

bool is_defined(std::string_view function) {
  bool found = false;
  for_each_module([&](const DynamicModule& module) { module.for_definitions(function, [&](auto&) { found = true; }); });
  return found;
}

}  // namespace strobo::platform
