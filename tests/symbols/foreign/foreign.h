// A private copy of one of the folders that build.py makes, and a recording of the places in its subject.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "profile/recording.h"
#include "support/files.h"
#include "symbols/symbols.h"

namespace strobo::test {

class Foreign {
 public:
  // `file` is the one that ran, from the copy unless `recorded_folder` says otherwise.
  Foreign(const std::string& build, const std::string& file, const std::string& recorded_folder = "");

  static std::string original(const std::string& build, const std::string& file);
  std::string path(const std::string& name = ".") const { return (folder_.path() / name).make_preferred().string(); }
  void move(const std::string& from, const std::string& to) const;  // Makes the folders that it needs.
  void remove(const std::string& name) const;

  profile::Binary& binary() { return recording_.binaries.front(); }
  const std::vector<std::string>& warnings() const { return warnings_; }

  // From the start, as if nothing had been named.
  void name(symbols::Options options = {});

  // The functions at a place, outermost first, as "a > b".
  std::string functions(const std::string& label) const;

  // "file:line" of the innermost, without the folder; and the same as the probe gives it.
  std::string source(const std::string& label) const;
  std::string true_source(const std::string& label, const std::string& file = "subject.cpp") const;
  std::string_view file(const std::string& label) const;

  struct Agreement {
    size_t same = 0;
    std::vector<uint64_t> different;
  };
  // With llvm-symbolizer, on the lines of all frames at each address that has any here.
  Agreement agreement() const;

 private:
  struct Place {
    size_t location;
    std::vector<uint32_t> lines;
  };

  const std::vector<profile::SourceFrame>& frames(const std::string& label) const;

  TempDir folder_;
  profile::Recording recording_;
  std::map<std::string, Place> probes_;
  std::vector<Place> symbolized_;
  std::vector<std::string> warnings_;
};

}  // namespace strobo::test
