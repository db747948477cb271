#include "symbols/own_image.h"

namespace strobo::symbols {

// Every module is a file here.
std::shared_ptr<ObjectFile> own_image(const profile::Binary& /*binary*/) { return nullptr; }

}  // namespace strobo::symbols
