// One build of workload.cpp, loaded for as long as the object lives.
#pragma once

#include <dlfcn.h>

#include <string>

namespace strobo::unwind {

class Plugin {
 public:
  explicit Plugin(const std::string& build) : handle_(dlopen(path(build).c_str(), RTLD_LAZY)) {}
  Plugin(const Plugin&) = delete;
  Plugin& operator=(const Plugin&) = delete;
  ~Plugin() {
    if (handle_ != nullptr) dlclose(handle_);
  }

  static std::string path(const std::string& build) { return STROBO_WORKLOAD_DIR "/libworkload_" + build + ".so"; }

  // False for a build whose linker is not installed.
  bool exists() const { return handle_ != nullptr; }

  template <typename Function = void()>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(dlsym(handle_, name));
  }

 private:
  void* handle_;
};

}  // namespace strobo::unwind
