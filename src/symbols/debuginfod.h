// Downloads through elfutils' client, which knows the servers, the cache and the time limits from the environment.
#pragma once

#include <string>
#include <string_view>

#include "symbols/symbols.h"

namespace strobo::symbols {

// The library is loaded when first needed: it brings dozens of others, which would slow every start of strobo.
class Debuginfod {
 public:
  enum class Kind : uint8_t { kDebugFile, kExecutable };

  explicit Debuginfod(const Options& options) : options_(options), usable_(options.use_debuginfod) {}
  Debuginfod(const Debuginfod&) = delete;
  Debuginfod& operator=(const Debuginfod&) = delete;
  ~Debuginfod();

  // The path of the file in the cache, or an empty one. After a failure of the servers it warns, and asks no more.
  std::string fetch(Kind kind, std::string_view build_id, std::string_view name);

 private:
  bool connect();

  const Options& options_;
  bool usable_;
  void* library_ = nullptr;
  void* client_ = nullptr;
};

}  // namespace strobo::symbols
