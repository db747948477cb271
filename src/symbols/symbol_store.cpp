#include "symbols/symbol_store.h"

#include <algorithm>
#include <filesystem>

#include "profile/system.h"
#include "profile/text.h"
#include "symbols/pdb_identity.h"

namespace strobo::symbols {
namespace {

using profile::lower_case;

std::vector<std::string_view> split_at(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t start = 0; start <= text.size(); start += parts.back().size() + 1)
    parts.push_back(text.substr(start, text.find(separator, start) - start));
  return parts;
}

// `is_wanted` is given each name in lower case.
template <typename Test>
std::vector<std::string> entries_of(const std::vector<std::string>& folders, Test is_wanted) {
  std::vector<std::string> paths;
  for (const std::string& folder : folders) {
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder, error); !error && entry != end(entry);
         entry.increment(error)) {
      if (is_wanted(lower_case(entry->path().filename().string()))) paths.push_back(entry->path().string());
    }
  }
  std::ranges::sort(paths);
  return paths;
}

std::vector<std::string> entries_named(const std::vector<std::string>& folders, const std::string& name) {
  return entries_of(folders, [&](const std::string& entry) { return entry == name; });
}

}  // namespace

// An entry is a folder, or "srv*", "cache*" or "symsrv*DLL*" and a chain of stores that may end in a server.
std::vector<std::string> folders_of_symbol_path(std::string_view symbol_path) {
  std::vector<std::string> folders;
  for (const std::string_view entry : split_at(symbol_path, ';')) {
    const std::vector<std::string_view> parts = split_at(entry, '*');
    const size_t first = parts.size() == 1 ? 0 : lower_case(parts[0]) == "symsrv" ? 2 : 1;
    for (size_t i = first; i < parts.size(); ++i) {
      const bool is_server =
          parts[i].find("://") != std::string_view::npos || (i != 0 && profile::is_remote_path(parts[i]));
      if (!parts[i].empty() && !is_server) folders.emplace_back(parts[i]);
    }
  }
  return folders;
}

std::vector<std::string> files_in_store(const std::string& folder, std::string_view module, std::string_view pdb_name,
                                        std::string_view build_id) {
  const std::string image = lower_case(module);
  const std::string pdb = lower_case(pdb_name);
  const size_t dot = std::min(image.rfind('.'), image.size());
  const std::string extension = image.substr(std::min(dot + 1, image.size()));
  const auto is_wanted = [&](const std::string& name) {
    if (name == image) return true;
    return pdb.empty() ? name.starts_with(image.substr(0, dot) + '.') && name.ends_with(".pdb") : name == pdb;
  };

  std::vector<std::string> places = entries_of({folder}, [&](const std::string& name) {
    return name == extension || name == image.substr(0, 2) || name == pdb.substr(0, 2);
  });
  for (std::string& place : entries_named(entries_named({folder}, "symbols"), extension)) places.push_back(place);
  places.insert(places.begin(), folder);

  std::vector<std::string> files;
  for (const std::string& path : entries_of(places, is_wanted)) {
    if (profile::stamp_of(path)) files.push_back(path);
    // A module's key is its time and size, which a recording does not have.
    const std::string name = lower_case(profile::file_name(path));
    const std::string key = lower_case(store_key(build_id));
    const auto is_key = [&](const std::string& entry) { return name == image || entry == key; };
    for (std::string& file : entries_named(entries_of({path}, is_key), name)) files.push_back(std::move(file));
  }
  return files;
}

}  // namespace strobo::symbols
