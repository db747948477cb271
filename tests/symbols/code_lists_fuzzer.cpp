#include <cstdint>
#include <cstdlib>

#include "symbols/code_lists.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string bytes(reinterpret_cast<const char*>(data), size);
  const auto check = [](const strobo::symbols::ListedCode& code) {
    if (code.start >= code.end || (std::string(code.name) + std::string(code.file)).size() > code.file_offset + 16)
      std::abort();
  };
  strobo::symbols::read_perf_map(bytes, check);
  strobo::symbols::read_jit_dump(std::string("DTiJ\1\0\0\0\x28", 9).append(31, '\0') + bytes, check);
  return 0;
}
