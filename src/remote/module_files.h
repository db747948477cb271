// The files of a program's modules, which it opens for us: we may be in a container that has none of them.
#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "remote/connection.h"

namespace strobo::remote {

using HeldFiles = std::vector<std::shared_ptr<platform::HeldFile>>;

std::vector<std::string> paths_of(const HeldFiles& files);

class ModuleFiles {
 public:
  // The requests for those in a chunk that no earlier one had.
  std::vector<Request> wanted_for(format::Bytes records);
  void keep(const Reply& reply);

  // Both, for a whole recording.
  void fetch_for(std::string_view recording, Connection& connection);

  const HeldFiles& files() const { return files_; }

 private:
  std::set<std::string> known_;
  HeldFiles files_;
};

}  // namespace strobo::remote
