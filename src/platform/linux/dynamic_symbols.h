// The symbols and relocations of the loaded modules, read in place. It takes the loader's lock, and does not allocate.
#pragma once

#include <link.h>

#include <span>
#include <string_view>

#include "abi.h"
#include "c_library.h"

namespace strobo::platform {

class DynamicModule {
 public:
  explicit DynamicModule(const dl_phdr_info& info);

  uint64_t bias() const { return info_.dlpi_addr; }
  bool is_program() const { return platform::is_program(info_); }

  // Calls take(symbol) for each version of a function that it defines.
  template <typename Take>
  void for_definitions(std::string_view name, Take take) const {
    for (uint32_t index = first_candidate(name); index != 0; index = next_candidate(index)) {
      const Elf64_Sym& symbol = symbols_[index];
      if (symbol.st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && name_of(index) == name)
        take(symbol);
    }
  }

  // Calls take(name, slot) for each word that the loader fills with a symbol's address.
  template <typename Take>
  void for_slots(Take take) const {
    for (const std::span<const Elf64_Rela> table : {data_relocations_, call_relocations_}) {
      for (const Elf64_Rela& each : table) {
        if (!binds_a_word(ELF64_R_TYPE(each.r_info))) continue;
        take(names_ + symbols_[ELF64_R_SYM(each.r_info)].st_name, reinterpret_cast<uint64_t*>(bias() + each.r_offset));
      }
    }
  }

  // Lifts the protection of a read-only page for that moment. False if the system refuses.
  bool store(const uint64_t* word, uint64_t value) const;

 private:
  uint32_t first_candidate(std::string_view name) const;
  uint32_t next_candidate(uint32_t index) const;
  std::string_view name_of(uint32_t index) const { return names_ + symbols_[index].st_name; }

  const dl_phdr_info& info_;
  const Elf64_Sym* symbols_ = nullptr;
  const char* names_ = nullptr;
  const uint32_t* hashes_ = nullptr;  // DT_GNU_HASH.
  std::span<const Elf64_Rela> data_relocations_, call_relocations_;
};

// In the order of loading. A module that another thread is still relocating is passed over.
void for_each_module(void (*visit)(const DynamicModule&, void*), void* argument);

template <typename Visit>
void for_each_module(Visit visit) {
  for_each_module([](const DynamicModule& module, void* self) { (*static_cast<Visit*>(self))(module); }, &visit);
}

bool is_defined(std::string_view function);

}  // namespace strobo::platform
