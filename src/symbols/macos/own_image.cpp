#include "symbols/own_image.h"

#include <dlfcn.h>
#include <mach-o/dyld.h>

#include <string>

#include "symbols/mach_file.h"

namespace strobo::symbols {

// The system's libraries are only in the loader's cache. The path comes from a recording, so nothing else is loaded.
std::shared_ptr<ObjectFile> own_image(const profile::Binary& binary) {
  const std::string path(binary.paths.front());
  if (binary.build_id.empty() || !_dyld_shared_cache_contains_path(path.c_str())) return nullptr;
  if (dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL) == nullptr) return nullptr;
  // Strobo unloads nothing, so the list only grows.
  for (uint32_t i = 0; const mach_header* header = _dyld_get_image_header(i); ++i) {
    std::shared_ptr<ObjectFile> image = read_loaded_mach_o(header);
    if (image && image->build_id() == binary.build_id) return image;
  }
  return nullptr;
}

}  // namespace strobo::symbols
