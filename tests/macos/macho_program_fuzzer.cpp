#include <cstdlib>

#include "macos/bytes.h"
#include "platform/macos/protection.h"

namespace strobo::platform {

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view file(reinterpret_cast<const char*>(data), size);
  inspect_macho_file(bytes_of(file), MachoImage::kArm64);
  const std::optional<MachoImage> image = read_macho(bytes_of(file));
  if (!image) return 0;
  // The unwinder reads these in place.
  for (const MachoImage::Extent& table : {image->unwind_info, image->eh_frame}) {
    if (table.start > image->text.size || table.size > image->text.size - table.start) std::abort();
  }
  return 0;
}

}  // namespace strobo::platform
