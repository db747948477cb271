// A PE or Mach-O file from images/, laid out in memory as its own system would, and ready to run.
#pragma once

#include <cstdint>
#include <string>

#include "unwind/address_space.h"

namespace strobo::unwind {

class Image {
 public:
  // Mach-O's one import is bound to `imported`.
  explicit Image(const std::string& file, void (*imported)() = nullptr);
  Image(const Image&) = delete;
  Image& operator=(const Image&) = delete;
  ~Image();

  // False if the tools to build it are not installed.
  bool exists() const { return entry != 0; }

  ModuleTables module;  // With no id.
  uint64_t entry = 0;

 private:
  void load_pe();
  void load_macho(void (*imported)());
  void copy(uint64_t to, uint64_t from, uint64_t size);

  template <typename T>
  T at(uint64_t offset) const;

  std::string bytes_;
};

}  // namespace strobo::unwind
