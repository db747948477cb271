// Reads and names one recording after another of the same programs, keeping their symbols at hand. Any thread may call.
#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "profile/recording.h"
#include "remote/module_files.h"
#include "symbols/symbols.h"

namespace strobo::remote {

class Snapshots {
 public:
  explicit Snapshots(std::vector<std::string> symbol_dirs) : symbol_dirs_(std::move(symbol_dirs)) {}

  // `bytes` gain the names of generated code. Throws std::runtime_error.
  profile::Recording read(std::string& bytes, const HeldFiles& files);

 private:
  std::vector<std::string> symbol_dirs_;
  std::mutex mutex_;
  symbols::Namer namer_;
};

}  // namespace strobo::remote
