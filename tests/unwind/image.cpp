#include "unwind/image.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <iterator>

#include "unwind/processor.h"

namespace strobo::unwind {
namespace {

constexpr uint64_t kImageSize = 1 << 20;

template <typename T>
T loaded_at(uint64_t address) {
  T value;
  std::memcpy(&value, reinterpret_cast<const void*>(address), sizeof value);
  return value;
}

}  // namespace

template <typename T>
T Image::at(uint64_t offset) const {
  return loaded_at<T>(reinterpret_cast<uint64_t>(&bytes_.at(offset)));
}

Image::Image(const std::string& file, void (*imported)()) {
  std::ifstream stream(STROBO_IMAGE_DIR "/" + file, std::ios::binary);
  bytes_.assign(std::istreambuf_iterator<char>(stream), {});
  auto* memory = static_cast<char*>(
      mmap(nullptr, kImageSize, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  module.base = reinterpret_cast<uint64_t>(memory);
  module.tables = {module.base, module.base + kImageSize};
  if (bytes_.empty()) return;
  bytes_.starts_with("MZ") ? load_pe() : load_macho(imported);
  __builtin___clear_cache(memory, memory + bytes_.size());
}

Image::~Image() { munmap(reinterpret_cast<void*>(module.base), kImageSize); }

void Image::copy(uint64_t to, uint64_t from, uint64_t size) {
  bytes_.copy(reinterpret_cast<char*>(module.base + to), size, from);
}

void Image::load_pe() {
  const uint64_t header = at<uint32_t>(60), directories = header + 136, base = module.base;
  uint64_t section = header + 24 + at<uint16_t>(header + 20);
  for (int left = at<uint16_t>(header + 6); left > 0; --left, section += 40) {
    const uint64_t size = at<uint32_t>(section + 8), place = at<uint32_t>(section + 12);
    copy(place, at<uint32_t>(section + 20), std::min<uint64_t>(size, at<uint32_t>(section + 16)));
    if (bytes_.compare(section, 5, ".text") == 0) module.code = {base + place, base + place + size};
  }
  if constexpr (!kHasLink) module.format = &kPeTables;
  module.index.start = base + at<uint32_t>(directories + 24);
  module.index.end = module.index.start + at<uint32_t>(directories + 28);
  const uint64_t exports = base + at<uint32_t>(directories), last = loaded_at<uint32_t>(exports + 20) - 1;
  entry = base + loaded_at<uint32_t>(base + loaded_at<uint32_t>(exports + 28) + 4 * last);
}

void Image::load_macho(void (*imported)()) {
  constexpr uint32_t kSegment = 0x19, kMain = 0x80000028;
  constexpr uint64_t kLinkedAt = uint64_t{1} << 32;
  module.format = &kCompactTables;
  uint64_t command = 32;
  for (auto left = at<uint32_t>(16); left > 0; --left, command += at<uint32_t>(command + 4)) {
    if (at<uint32_t>(command) == kMain) entry = module.base + at<uint64_t>(command + 8);
    if (at<uint32_t>(command) != kSegment || at<uint64_t>(command + 24) == 0) continue;
    copy(at<uint64_t>(command + 24) - kLinkedAt, at<uint64_t>(command + 40), at<uint64_t>(command + 48));
    for (uint64_t i = 0; i < at<uint32_t>(command + 64); ++i) {
      const uint64_t section = command + 72 + 80 * i, start = module.base + at<uint64_t>(section + 32) - kLinkedAt;
      const Range range{start, start + at<uint64_t>(section + 40)};
      const std::string name = &bytes_[section];
      if (name == "__text") module.code = range;
      if (name == "__stubs") module.code.end = range.end;
      if (name == "__unwind_info") module.index = range;
      if (name == "__eh_frame") module.eh_frame = start;
      if (name == "__got") std::memcpy(reinterpret_cast<void*>(start), &imported, sizeof imported);
    }
  }
}

}  // namespace strobo::unwind
