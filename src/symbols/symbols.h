// Gives a recording's addresses their functions, inlined frames, files and lines.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "profile/recording.h"

namespace strobo::symbols {

// Without it, neither ELF nor DWARF can be read, and a PDB only on Windows.
bool has_llvm();

struct Options {
  std::vector<std::string> symbol_dirs;
  std::vector<std::string> held_files;  // Any of these may be one of the recording's binaries.
  bool use_debuginfod = false;          // Ask the servers in DEBUGINFOD_URLS.

  // Told what begins now, such as "Naming libc.so.6 (2 of 5)".
  std::function<void(const std::string&)> progress = [](const std::string&) {};
  std::function<void(const std::string&)> warn = [](const std::string&) {};
};

// A Windows binary's files are looked for in the folders of _NT_SYMBOL_PATH too.
// A file is used only if it is the one that was recorded, or that one's debug file. An address keeps the names that it
// has unless better ones are found. A private recording gets source files without their folders.
// Returns how many addresses got better names.
size_t add_names(profile::Recording& recording, const Options& options);

// The same for many recordings in a row. It keeps each binary's files open until ten minutes after their last use.
class Namer {
 public:
  Namer();
  ~Namer();

  size_t add_names(profile::Recording& recording, const Options& options);

 private:
  struct Shelf;
  std::unique_ptr<Shelf> shelf_;
};

}  // namespace strobo::symbols
