#include "remote/module_files.h"

#include "profile/block_reader.h"

namespace strobo::remote {

std::vector<std::string> paths_of(const HeldFiles& files) {
  std::vector<std::string> paths;
  for (const auto& file : files) paths.push_back(file->path());
  return paths;
}

std::vector<Request> ModuleFiles::wanted_for(format::Bytes records) {
  constexpr size_t kMostFiles = 512;
  std::vector<Request> requests;
  format::RecordReader reader(records);
  while (const std::optional<format::RawRecord> record = reader.next()) {
    const auto module =
        record->kind == format::Module::kKind ? format::decode<format::Module>(record->body) : std::nullopt;
    if (!module || known_.size() == kMostFiles) continue;
    const std::string identity =
        std::string(module->path).append(module->build_id) + std::to_string(module->file_modified);
    if (known_.insert(identity).second) requests.push_back({.action = Action::kOpenModule, .address = module->start});
  }
  return requests;
}

void ModuleFiles::keep(const Reply& reply) {
  if (reply.file) files_.push_back(reply.file);
}

void ModuleFiles::fetch_for(std::string_view recording, Connection& connection) {
  profile::BlockReader(recording).read_chunks([&](const profile::BlockReader::Chunk& chunk) {
    for (const Request& request : wanted_for(chunk.records)) {
      try {
        keep(connection.call(request, platform::kSecond));
      } catch (const std::runtime_error&) {
        continue;  // The file may still be found by its path.
      }
    }
  });
}

}  // namespace strobo::remote
