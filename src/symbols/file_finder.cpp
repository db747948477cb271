#include "symbols/file_finder.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <iterator>
#include <set>

#include "format/block.h"
#include "profile/system.h"
#include "profile/text.h"
#include "symbols/elf_file.h"
#include "symbols/own_image.h"
#include "symbols/pdb_identity.h"
#include "symbols/pe_file.h"
#include "symbols/symbol_store.h"

namespace strobo::symbols {
namespace {

namespace fs = std::filesystem;
using profile::Coverage;

constexpr const char* kSystemDebugRoot = "/usr/lib/debug";
constexpr size_t kMaxIndexedFiles = 200'000;

std::string real_path(const std::string& path) {
  std::error_code error;
  return fs::canonical(path, error).string();
}

std::vector<std::string> local_paths(const std::vector<std::string_view>& paths) {
  std::vector<std::string> local;
  for (const std::string_view path : paths) {
    if (!profile::is_remote_path(path)) local.emplace_back(path);
  }
  return local;
}

// dsymutil's bundle is beside the file, or beside the application or framework that the file is in.
std::vector<std::string> bundle_paths(std::string_view path) {
  std::vector<std::string> paths;
  for (std::string_view owner = path; !owner.empty();) {
    paths.push_back(fmt::format("{}.dSYM/Contents/Resources/DWARF/{}", owner, profile::file_name(path)));
    const std::string_view folder = profile::folder_part(owner);
    owner = folder.substr(0, folder.empty() ? 0 : folder.size() - 1);
  }
  return paths;
}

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
  bool is_done() const { return files_.code && (pdb_path().empty() ? !!files_.debug_info : has_pdb()); }
  bool has_pdb() const { return !files_.pdb.bytes.empty(); }

  // Until its own file is found, only its name tells.
  bool is_from_windows() const {
    if (files_.code) return files_.code->format() == ObjectFile::Format::kPe;
    const std::string name = profile::lower_case(binary_.name());
    return profile::is_windows_path(binary_.paths.front()) || name.ends_with(".exe") || name.ends_with(".dll");
  }

  // Returns whether it belongs.
  bool offer(const std::shared_ptr<ObjectFile>& file) {
    if (!file || !belongs(*file)) return false;
    if (!files_.code && file->has_code()) files_.code = file;
    if (!files_.symbol_table && file->has_symbol_table()) files_.symbol_table = file;
    if (!files_.debug_info && file->has_debug_info()) files_.debug_info = file;
    files_.coverage = files_.symbol_table ? Coverage::kSymbols : Coverage::kStripped;
    return true;
  }

  void offer(const MappedFile& file) {
    if (is_pdb(file.bytes)) {
      const bool is_ours = !binary_.build_id.empty() && pdb_identity(file.bytes) == binary_.build_id;
      if (!is_ours) other_pdbs_.insert(file.path);
      if (is_ours && !has_pdb()) files_.pdb = file;
    }
    for (const std::shared_ptr<ObjectFile>& object : ObjectFile::all_in(file)) offer(object);
    files_.needs_llvm |= is_elf(file.bytes) && !has_llvm();
  }

  void offer(const std::vector<std::string>& paths) {
    for (const std::string& path : paths) {
      if (!is_done()) offer(MappedFile::open(path));
    }
  }

  // The debug file's name and the PDB's path, as the binary gives them.
  std::string_view debug_link() const { return files_.code ? linked_name(files_.code->section(".gnu_debuglink")) : ""; }
  std::string_view pdb_path() const {
    return files_.code && is_from_windows() ? static_cast<const PeFile&>(*files_.code).pdb_path() : "";
  }

  // Those that were offered, and are damaged or of another build.
  const std::set<std::string>& other_pdbs() const { return other_pdbs_; }

 private:
  bool belongs(const ObjectFile& file) const {
    if (!binary_.build_id.empty() && !file.build_id().empty()) return file.build_id() == binary_.build_id;
    const uint64_t step_ns = file.format() == ObjectFile::Format::kPe ? 100 : 1;  // Windows' times are no finer.
    if (binary_.file_size == file.bytes().size() && binary_.file_size != 0 &&
        binary_.file_modified / step_ns == file.modified() / step_ns) {
      return true;
    }
    const std::string_view link = files_.code ? files_.code->section(".gnu_debuglink") : "";
    return link.size() > sizeof(uint32_t) && profile::file_name(file.path()) == linked_name(link) &&
           format::checksum(format::bytes_of(file.bytes())) ==
               format::read_u32(format::bytes_of(link).last(sizeof(uint32_t)));
  }

  const profile::Binary& binary_;
  BinaryFiles files_;
  std::set<std::string> other_pdbs_;
};

FileFinder::FileFinder(const Options& options)
    : options_(options), debug_roots_(options.symbol_dirs), stores_(options.symbol_dirs), debuginfod_(options) {
  debug_roots_.emplace_back(kSystemDebugRoot);
  if (const char* symbol_path = std::getenv("_NT_SYMBOL_PATH"))
    std::ranges::move(folders_of_symbol_path(symbol_path), std::back_inserter(stores_));
  for (const std::string& path : options.held_files) at_hand_.push_back(MappedFile::open(path));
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
      const std::string path = entry->path().string();
      index.by_name.emplace(profile::lower_case(profile::file_name(path)), path);
      const MappedFile file = MappedFile::open(path);
      if (std::string identity = pdb_identity(file.bytes); !identity.empty()) index.by_build_id.emplace(identity, path);
      for (const std::shared_ptr<ObjectFile>& object : ObjectFile::all_in(file)) {
        if (!object->build_id().empty()) index.by_build_id.emplace(object->build_id(), path);
      }
    }
    if (error || count == kMaxIndexedFiles) {
      options_.warn(fmt::format("Only part of {} was searched: {}.", folder,
                                error ? error.message() : "it has over 200,000 files"));
    }
  }
  return index;
}

std::vector<std::string> FileFinder::indexed_as(std::string_view name) {
  return values_at(index().by_name, profile::lower_case(name));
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

// Where the binary itself says that its debug information is, or where its linker's tools put that.
void FileFinder::look_beside(const profile::Binary& binary, Search& search) {
  if (!search.files().code) return;
  const std::string path = search.files().code->path();
  if (search.files().code->format() == ObjectFile::Format::kMachO) search.offer(bundle_paths(path));
  if (const std::string_view pdb = search.pdb_path(); !pdb.empty()) {
    search.offer(MappedFile::open(std::string(profile::folder_part(path)).append(profile::file_name(pdb))));
    search.offer(local_paths({pdb}));
  }
  if (const std::string_view name = search.debug_link(); !name.empty() && !search.is_done()) {
    const std::string real = real_path(path);
    for (const std::string& beside : local_paths({binary.paths.front(), real})) {
      const std::string_view folder = profile::folder_part(beside);
      search.offer({fmt::format("{}{}", folder, name), fmt::format("{}.debug/{}", folder, name),
                    fmt::format("{}{}{}", kSystemDebugRoot, folder, name)});
    }
    search.offer(indexed_as(name));
  }
}

// Once the binary is found, the name of its PDB is known.
void FileFinder::look_in_stores(const profile::Binary& binary, Search& search) {
  const bool had_code = search.files().code != nullptr;
  for (const std::string& folder : stores_) {
    if (search.is_done()) return;
    search.offer(files_in_store(folder, binary.name(), profile::file_name(search.pdb_path()), binary.build_id));
    if (!had_code && search.files().code) return look_in_stores(binary, search);
  }
}

// Of files that have the right name, and were passed over.
void FileFinder::warn_of_strangers(const profile::Binary& binary, const Search& search) {
  if (search.has_pdb()) return;
  for (const std::string& path : search.other_pdbs())
    options_.warn(fmt::format("{} was not used: its GUID or age is not that of the recorded {}.", path, binary.name()));
  if (search.files().coverage >= Coverage::kSymbols || search.files().debug_info) return;
  for (const std::string& path : indexed_as(binary.name())) {
    Search other(binary);
    const std::vector<std::shared_ptr<ObjectFile>> objects = ObjectFile::all_in(MappedFile::open(path));
    if (objects.empty() || std::ranges::any_of(objects, [&](const auto& file) { return other.offer(file); })) continue;
    options_.warn(fmt::format("{} was not used: {}.", path,
                              binary.build_id.empty()
                                  ? "the recorded file has no build id (link with --build-id), and another size or time"
                                  : "its build id is not that of the recorded file"));
  }
}

// From the cheapest places to the dearest.
BinaryFiles FileFinder::find(const profile::Binary& binary) {
  Search search(binary);
  search.offer(local_paths(binary.paths));
  for (const MappedFile& file : at_hand_) search.offer(file);
  if (!search.files().code) search.offer(own_image(binary));
  for (const std::string& folder : options_.symbol_dirs)
    search.offer(MappedFile::open(profile::path_in(folder, binary.name())));
  search.offer(build_id_paths(binary.build_id));

  const bool had_code = search.files().code != nullptr;
  if (had_code) look_beside(binary, search);
  if (search.is_from_windows()) look_in_stores(binary, search);
  if (!search.is_done()) search.offer(values_at(index().by_build_id, binary.build_id));
  if (!search.is_done()) search.offer(indexed_as(binary.name()));
  if (!had_code) look_beside(binary, search);
  if (!search.is_done() && !search.pdb_path().empty()) search.offer(indexed_as(profile::file_name(search.pdb_path())));

  const ObjectFile* code = search.files().code.get();
  if (has_llvm() && (code != nullptr ? code->format() == ObjectFile::Format::kElf : !search.is_from_windows())) {
    const auto download = [&](Debuginfod::Kind kind) {
      search.offer(MappedFile::open(debuginfod_.fetch(kind, binary.build_id, binary.name())));
    };
    if (!search.files().debug_info) download(Debuginfod::Kind::kDebugFile);
    if (!search.files().code) download(Debuginfod::Kind::kExecutable);
  }
  warn_of_strangers(binary, search);

  BinaryFiles files = search.files();
  // Privacy leaves a bare name, and a file of that name in the current folder need not be the same program.
  const std::string recorded(binary.paths.front());
  if (files.coverage != Coverage::kMissing) return files;
  if (files.needs_llvm) {
    files.coverage = Coverage::kNotLookedUp;
  } else if (!profile::folder_part(recorded).empty() && !profile::is_remote_path(recorded) &&
             !ObjectFile::all_in(MappedFile::open(recorded)).empty()) {
    files.coverage = Coverage::kChanged;
  }
  return files;
}

std::shared_ptr<ObjectFile> FileFinder::find_shared_part(ObjectFile& debug_file) {
  const std::string_view link = debug_file.section(".gnu_debugaltlink");
  const std::string_view name = linked_name(link);
  if (name.size() + 1 >= link.size()) return nullptr;
  const std::string_view build_id = link.substr(name.size() + 1);

  std::shared_ptr<ObjectFile> found;
  const auto try_paths = [&](const std::vector<std::string>& paths) {
    for (const std::string& path : paths) {
      found = read_elf(MappedFile::open(path));
      if (found && found->build_id() == build_id) return true;
    }
    return false;
  };
  if (try_paths({(fs::path(real_path(debug_file.path())).parent_path() / name).string()}) ||
      try_paths(build_id_paths(build_id)) || try_paths(values_at(index().by_build_id, build_id)) ||
      try_paths({debuginfod_.fetch(Debuginfod::Kind::kDebugFile, build_id, name)})) {
    return found;
  }
  options_.warn(fmt::format("{} needs {}, which was not found, so some inlined functions have no names.",
                            debug_file.path(), name));
  return nullptr;
}

std::string FileFinder::find_by_name(const profile::Binary& binary, std::string_view name) {
  std::string beside = std::string(profile::folder_part(binary.paths.front())).append(name);
  if (!profile::is_remote_path(beside) && profile::stamp_of(beside)) return beside;
  for (const std::string& path : indexed_as(name)) {
    if (profile::stamp_of(path)) return path;
  }
  return {};
}

}  // namespace strobo::symbols
