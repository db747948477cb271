#include "symbols/debuginfod.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

namespace strobo::symbols {
namespace {

constexpr const char* kLibrary = "libdebuginfod.so.1";

using Begin = void*();
using End = void(void* client);
using Find = int(void* client, const unsigned char* build_id, int size, char** path);

template <typename Function>
Function* function_in(void* library, const char* name) {
  return reinterpret_cast<Function*>(dlsym(library, name));
}

}  // namespace

Debuginfod::~Debuginfod() {
  if (client_ != nullptr) function_in<End>(library_, "debuginfod_end")(client_);
}

bool Debuginfod::connect() {
  library_ = dlopen(kLibrary, RTLD_LAZY);
  if (library_ != nullptr) client_ = function_in<Begin>(library_, "debuginfod_begin")();
  if (client_ != nullptr) return true;
  options_.warn(fmt::format("DEBUGINFOD_URLS is set, but {} cannot be loaded: install libdebuginfod1.", kLibrary));
  return false;
}

std::string Debuginfod::fetch(Kind kind, std::string_view build_id, std::string_view name) {
  constexpr size_t kLongestId = 64;
  if (build_id.empty() || build_id.size() > kLongestId) return {};
  if (usable_ && client_ == nullptr) usable_ = connect();
  if (!usable_) return {};

  options_.progress(fmt::format("Asking debuginfod for {}", name));
  Find* find = function_in<Find>(library_,
                                 kind == Kind::kDebugFile ? "debuginfod_find_debuginfo" : "debuginfod_find_executable");
  char* found = nullptr;
  const int result =
      find(client_, reinterpret_cast<const unsigned char*>(build_id.data()), static_cast<int>(build_id.size()), &found);
  if (result >= 0) {
    close(result);
    std::string path = found;
    std::free(found);
    return path;
  }
  if (result != -ENOENT) {
    usable_ = false;
    options_.warn(
        fmt::format("The servers in DEBUGINFOD_URLS failed ({}), so names may be missing.", std::strerror(-result)));
  }
  return {};
}

}  // namespace strobo::symbols
