#include "symbols/symbols.h"

namespace strobo::symbols {

size_t add_names(profile::Recording& recording, const Options& options) {
  if (!recording.binaries.empty())
    options.warn(
        "This strobo was built without LLVM, so addresses stay unnamed. `strobo symbolize` elsewhere can name them.");
  return 0;
}

struct Namer::Shelf {};

Namer::Namer() = default;
Namer::~Namer() = default;

size_t Namer::add_names(profile::Recording& recording, const Options& options) {
  return symbols::add_names(recording, options);
}

}  // namespace strobo::symbols
