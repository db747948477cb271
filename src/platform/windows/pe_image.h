// Reads a module in place. It must stay loaded meanwhile.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "platform/windows/system.h"

namespace strobo::platform {

class PeImage {
 public:
  explicit PeImage(const void* base) : base_(reinterpret_cast<uint64_t>(base)) {}

  bool contains(uint64_t address) const { return base_ != 0 && address - base_ < headers().OptionalHeader.SizeOfImage; }

  // Calls visit(name) for each DLL that it needs.
  template <typename Visit>
  void for_each_dependency(Visit visit) const {
    for (const auto* dll = imports(); dll != nullptr && dll->Name != 0; ++dll) visit(at<char>(dll->Name));
  }

  // Calls visit(name, slot) for each function that it imports by name.
  template <typename Visit>
  void for_each_import(Visit visit) const {
    for (const auto* dll = imports(); dll != nullptr && dll->Name != 0; ++dll) {
      if (dll->OriginalFirstThunk == 0) continue;
      void** slot = at<void*>(dll->FirstThunk);
      for (const auto* name = at<uint64_t>(dll->OriginalFirstThunk); *name != 0; ++name, ++slot) {
        if (!IMAGE_SNAP_BY_ORDINAL64(*name)) visit(std::string_view(at<char>(*name + sizeof(WORD))), slot);
      }
    }
  }

  // The first export that begins at most `reach` bytes before `address`; empty if there is none.
  std::string_view export_around(uint64_t address, uint64_t reach) const {
    const auto* exports = directory<IMAGE_EXPORT_DIRECTORY>(IMAGE_DIRECTORY_ENTRY_EXPORT);
    for (size_t index = 0; exports != nullptr && index < exports->NumberOfNames; ++index) {
      const DWORD start = at<DWORD>(exports->AddressOfFunctions)[at<WORD>(exports->AddressOfNameOrdinals)[index]];
      if (address - base_ - start <= reach) return at<char>(at<DWORD>(exports->AddressOfNames)[index]);
    }
    return {};
  }

 private:
  template <typename Value>
  Value* at(uint64_t offset) const {
    return reinterpret_cast<Value*>(base_ + offset);
  }
  const IMAGE_NT_HEADERS64& headers() const { return *at<IMAGE_NT_HEADERS64>(at<IMAGE_DOS_HEADER>(0)->e_lfanew); }

  // A module of .NET may have the headers of a 32-bit one.
  template <typename Value>
  const Value* directory(size_t index) const {
    const IMAGE_OPTIONAL_HEADER64& header = headers().OptionalHeader;
    const bool has_it = header.Magic == IMAGE_NT_OPTIONAL_HDR64_MAGIC && index < header.NumberOfRvaAndSizes &&
                        header.DataDirectory[index].VirtualAddress != 0;
    return has_it ? at<Value>(header.DataDirectory[index].VirtualAddress) : nullptr;
  }
  const IMAGE_IMPORT_DESCRIPTOR* imports() const {
    return directory<IMAGE_IMPORT_DESCRIPTOR>(IMAGE_DIRECTORY_ENTRY_IMPORT);
  }

  uint64_t base_;
};

}  // namespace strobo::platform
