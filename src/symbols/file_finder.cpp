#include "symbols/file_finder.h"

#include <fmt/core.h>

#include <filesystem>

#include "format/block.h"
#include "profile/text.h"
#include "symbols/own_vdso.h"

namespace strobo::symbols {
namespace {

namespace fs = std::filesystem;
using profile::Coverage;

constexpr const char* kSystemDebugRoot = "/usr/lib/debug";
constexpr size_t kMaxIndexedFiles = 200'000;

std::string folder_of(std::string_view path) { return fs::path(path).parent_path(); }

// Both kinds of link to another file begin with its name and a zero byte.
std::string_view linked_name(std::string_view link) { return link.substr(0, link.find('\0')); }

template <typename Map>
std::vector<std::string> values_at(const Map& map, std::string_view key) {
  std::vector<std::string> values;
  for (auto [entry, end] = map.equal_range(key); entry != end; ++entry) values.push_back(entry->second);
  return values;
}

}  // namespace

// Gathers the parts of one binary from the files that it is offered.
class FileFinder::Search {
 public:
  explicit Search(const profile::Binary& binary) : binary_(binary) {}

  const BinaryFiles& files() const { return files_; }
  bool is_done() const { return files_.code && files_.debug_info; }

  void offer(const std::shared_ptr<ElfFile>& file) {
    if (!file || !belongs(*file)) return;
    if (!files_.code && file->has_code()) files_.code = file;
    if (!files_.symbol_table && file->has_symbol_table()) files_.symbol_table = file;
    if (!files_.debug_info && file->has_debug_info()) files_.debug_info = file;
    files_.coverage = files_.debug_info     ? Coverage::kLines
                      : files_.symbol_table ? Coverage::kSymbols
                                            : Coverage::kStripped;
  }

  void offer(const std::vector<std::string>& paths) {
    for (const std::string& path : paths) {
      if (!is_done()) offer(ElfFile::open(path));
    }
  }

  // The debug file's name, as the binary gives it.
  std::string_view debug_link() const { return files_.code ? linked_name(files_.code->section(".gnu_debuglink")) : ""; }

 private:
  bool belongs(const ElfFile& file) const {
    if (!binary_.build_id.empty() && !file.build_id().empty()) return file.build_id() == binary_.build_id;
    if (binary_.file_size == file.bytes().size() && binary_.file_modified == file.modified()) return true;
    const std::string_view link = files_.code ? files_.code->section(".gnu_debuglink") : "";
    return link.size() > sizeof(uint32_t) && profile::file_name(file.path()) == linked_name(link) &&
           format::checksum(format::bytes_of(file.bytes())) ==
               format::read_u32(format::bytes_of(link).last(sizeof(uint32_t)));
  }

  const profile::Binary& binary_;
  BinaryFiles files_;
};

FileFinder::FileFinder(const Options& options)
    : options_(options), debug_roots_(options.symbol_dirs), debuginfod_(options) {
  debug_roots_.emplace_back(kSystemDebugRoot);
  for (const std::string& path : options.held_files) at_hand_.push_back(ElfFile::open(path));
  at_hand_.push_back(ElfFile::in_memory(own_vdso()));
}

const FileFinder::Index& FileFinder::index() {
  if (index_) return *index_;
  Index& index = index_.emplace();
  for (const std::string& folder : options_.symbol_dirs) {
    options_.progress("Searching " + folder);
    size_t count = 0;
    std::error_code error;
    fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, error);
    for (; !error && entry != end(entry) && count < kMaxIndexedFiles; entry.increment(error), ++count) {
      const std::string path = entry->path();
      index.by_name.emplace(profile::file_name(path), path);
      const std::shared_ptr<ElfFile> file = ElfFile::open(path);
      if (file && !file->build_id().empty()) index.by_build_id.emplace(file->build_id(), path);
    }
    if (error || count == kMaxIndexedFiles) {
      options_.warn(fmt::format("Only part of {} was searched: {}.", folder,
                                error ? error.message() : "it has over 200,000 files"));
    }
  }
  return index;
}

std::vector<std::string> FileFinder::build_id_paths(std::string_view build_id) const {
  std::vector<std::string> paths;
  if (build_id.empty()) return paths;
  for (const std::string& root : debug_roots_) {
    paths.push_back(fmt::format("{}/.build-id/{}/{}.debug", root, profile::to_hex(build_id.substr(0, 1)),
                                profile::to_hex(build_id.substr(1))));
  }
  return paths;
}

// From the cheapest places to the dearest.
BinaryFiles FileFinder::find(const profile::Binary& binary) {
  Search search(binary);
  search.offer(std::vector<std::string>(binary.paths.begin(), binary.paths.end()));
  for (const std::shared_ptr<ElfFile>& file : at_hand_) search.offer(file);
  for (const std::string& folder : options_.symbol_dirs) search.offer({fmt::format("{}/{}", folder, binary.name())});
  search.offer(build_id_paths(binary.build_id));

  if (!search.is_done()) search.offer(values_at(index().by_build_id, binary.build_id));
  if (!search.is_done()) search.offer(values_at(index().by_name, binary.name()));
  if (const std::string_view name = search.debug_link(); !name.empty() && !search.is_done()) {
    std::error_code error;
    for (const std::string& folder :
         {folder_of(binary.paths.front()), folder_of(fs::canonical(search.files().code->path(), error).native())}) {
      search.offer({fmt::format("{}/{}", folder, name), fmt::format("{}/.debug/{}", folder, name),
                    fmt::format("{}{}/{}", kSystemDebugRoot, folder, name)});
    }
    search.offer(values_at(index().by_name, name));
  }

  const auto download = [&](Debuginfod::Kind kind) {
    search.offer(ElfFile::open(debuginfod_.fetch(kind, binary.build_id, binary.name())));
  };
  if (!search.files().debug_info) download(Debuginfod::Kind::kDebugFile);
  if (!search.files().code) download(Debuginfod::Kind::kExecutable);

  BinaryFiles files = search.files();
  // Privacy leaves a bare name, and a file of that name in the current folder need not be the same program.
  const fs::path recorded(binary.paths.front());
  if (files.coverage == Coverage::kMissing && recorded.has_parent_path() && ElfFile::open(recorded)) {
    files.coverage = Coverage::kChanged;
  }
  if (files.coverage < Coverage::kSymbols) {
    for (const std::string& path : values_at(index().by_name, binary.name())) {
      Search other(binary);
      const std::shared_ptr<ElfFile> file = ElfFile::open(path);
      other.offer(file);
      if (!file || other.files().coverage != Coverage::kMissing) continue;
      options_.warn(fmt::format(
          "{} was not used: {}.", path,
          binary.build_id.empty() ? "the recorded file has no build id (link with --build-id), and another size or time"
                                  : "its build id is not that of the recorded file"));
    }
  }
  return files;
}

std::shared_ptr<ElfFile> FileFinder::find_shared_part(ElfFile& debug_file) {
  const std::string_view link = debug_file.section(".gnu_debugaltlink");
  const std::string_view name = linked_name(link);
  if (name.size() + 1 >= link.size()) return nullptr;
  const std::string_view build_id = link.substr(name.size() + 1);

  std::shared_ptr<ElfFile> found;
  const auto try_paths = [&](const std::vector<std::string>& paths) {
    for (const std::string& path : paths) {
      found = ElfFile::open(path);
      if (found && found->build_id() == build_id) return true;
    }
    return false;
  };
  std::error_code error;
  if (try_paths({fs::canonical(debug_file.path(), error).parent_path() / name}) ||
      try_paths(build_id_paths(build_id)) || try_paths(values_at(index().by_build_id, build_id)) ||
      try_paths({debuginfod_.fetch(Debuginfod::Kind::kDebugFile, build_id, name)})) {
    return found;
  }
  options_.warn(fmt::format("{} needs {}, which was not found, so some inlined functions have no names.",
                            debug_file.path(), name));
  return nullptr;
}

std::string FileFinder::find_by_name(const profile::Binary& binary, std::string_view name) {
  std::error_code error;
  std::string beside = fmt::format("{}/{}", folder_of(binary.paths.front()), name);
  if (fs::is_regular_file(beside, error)) return beside;
  for (const std::string& path : values_at(index().by_name, name)) {
    if (fs::is_regular_file(path, error)) return path;
  }
  return {};
}

}  // namespace strobo::symbols
