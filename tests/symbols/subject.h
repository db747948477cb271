// A program from programs/, built as a test asks, and a recording of the places that it prints.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "profile/recording.h"
#include "support/files.h"
#include "symbols/symbols.h"

namespace strobo::test {

class Subject {
 public:
  // `build` is a shell command, run in a new folder that has the sources, which makes the program "subject".
  explicit Subject(const std::string& build);

  // Runs in that folder, and throws on failure. Returns the output.
  std::string shell(const std::string& script) const;

  std::string path(const std::string& name) const { return folder_ / name; }
  std::string build_id() const;
  const profile::Binary& binary() const { return recording_.binaries.front(); }
  const std::vector<std::string>& warnings() const { return warnings_; }

  size_t add_names(symbols::Options options = {});

  // The functions at a place, outermost first, as "a > b".
  std::string functions(const std::string& label) const;

  // "file:line" for one of them; the innermost by default.
  std::string source(const std::string& label, size_t outward = 0) const;

  // The same as the program itself gives it.
  std::string true_source(const std::string& label, const std::string& file = "subject.cpp") const;

  uint64_t address(const std::string& label) const { return location(label).address; }

 private:
  struct Place {
    size_t location;
    int line;
  };

  const profile::Location& location(const std::string& label) const;

  TempDir folder_;
  profile::Recording recording_;
  std::map<std::string, Place> places_;
  std::vector<std::string> warnings_;
};

}  // namespace strobo::test
