#include "symbols/subject.h"

#include <fmt/core.h>

#include <sstream>
#include <stdexcept>

#include "profile/text.h"
#include "support/process.h"
#include "symbols/elf_file.h"

namespace strobo::test {

Subject::Subject(const std::string& build) {
  std::filesystem::copy(SUBJECT_DIR, folder_.path());
  shell(build);
  const std::shared_ptr<symbols::ObjectFile> file = symbols::read_elf(symbols::MappedFile::open(path("subject")));
  if (!file) throw std::runtime_error("the subject is not an ELF file");
  const auto keep = [&](std::string_view text) { return recording_.texts[recording_.texts.intern(text)]; };
  profile::Binary binary{.paths = {keep(path("subject"))}, .build_id = keep(file->build_id())};
  if (binary.build_id.empty()) {
    binary.file_size = file->bytes().size();
    binary.file_modified = file->modified();
  }
  recording_.binaries.push_back(binary);

  std::istringstream lines(shell("./subject"));
  std::string label;
  uint64_t address = 0;
  for (int line = 0; lines >> label >> address >> line;) {
    places_[label] = {recording_.locations.size(), line};
    recording_.locations.push_back({.binary = 0, .address = address});
  }
}

std::string Subject::shell(const std::string& script) const {
  const Outcome outcome = run({.argv = {"sh", "-ec", script}, .cwd = folder_.path()});
  if (outcome.status != 0) throw std::runtime_error(script + " failed: " + outcome.err);
  return outcome.out;
}

std::string Subject::build_id() const { return profile::to_hex(binary().build_id); }

size_t Subject::add_names(symbols::Options options) {
  options.warn = [&](const std::string& sentence) { warnings_.push_back(sentence); };
  return symbols::add_names(recording_, options);
}

const profile::Location& Subject::location(const std::string& label) const {
  return recording_.locations[places_.at(label).location];
}

std::string Subject::functions(const std::string& label) const {
  std::string text;
  for (const profile::SourceFrame& frame : location(label).frames) {
    text.append(text.empty() ? "" : " > ").append(recording_.texts[frame.name]);
  }
  return text;
}

std::string Subject::source(const std::string& label, size_t outward) const {
  const std::vector<profile::SourceFrame>& frames = location(label).frames;
  const profile::SourceFrame& frame = frames.at(frames.size() - 1 - outward);
  return fmt::format("{}:{}", recording_.texts[frame.file], frame.line);
}

std::string Subject::true_source(const std::string& label, const std::string& file) const {
  return fmt::format("{}:{}", std::filesystem::canonical(path(file)).native(), places_.at(label).line);
}

}  // namespace strobo::test
