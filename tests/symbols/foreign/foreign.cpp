#include "symbols/foreign/foreign.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "profile/system.h"
#include "profile/text.h"

namespace strobo::test {

namespace fs = std::filesystem;

Foreign::Foreign(const std::string& build, const std::string& file, const std::string& recorded_folder) {
  fs::copy(fs::path(FOREIGN_DIR) / build, folder_.path(), fs::copy_options::recursive);
  const auto keep = [&](std::string_view text) { return recording_.texts[recording_.texts.intern(text)]; };
  recording_.binaries.push_back({.paths = {keep(recorded_folder.empty() ? path(file) : recorded_folder + file)}});

  std::istringstream facts(read_file(path("facts")));
  for (std::string line; std::getline(facts, line);) {
    std::istringstream words(line);
    std::string kind, word;
    words >> kind;
    if (kind != "lines") words >> word;
    if (kind == "id") {
      std::string id;
      for (size_t i = 0; i < word.size(); i += 2) id += static_cast<char>(std::stoi(word.substr(i, 2), nullptr, 16));
      binary().build_id = keep(id);
      continue;
    }
    Place& place = kind == "lines" ? symbolized_.emplace_back() : probes_[word];
    place.location = recording_.locations.size();
    words >> recording_.locations.emplace_back(profile::Location{.binary = 0}).address;
    for (uint32_t number = 0; words >> number;) place.lines.push_back(number);
  }
  if (!binary().build_id.empty()) return;
  const profile::FileStamp stamp = profile::stamp_of(path(file)).value_or(profile::FileStamp{});
  binary().file_size = stamp.size;
  binary().file_modified = stamp.modified / 100 * 100;  // As Windows has it.
}

std::string Foreign::original(const std::string& build, const std::string& file) {
  return (fs::path(FOREIGN_DIR) / build / file).make_preferred().string();
}

void Foreign::move(const std::string& from, const std::string& to) const {
  fs::create_directories(fs::path(path(to)).parent_path());
  fs::remove(path(to));
  fs::rename(path(from), path(to));
}

void Foreign::remove(const std::string& name) const { fs::remove_all(path(name)); }

void Foreign::name(symbols::Options options) {
  warnings_.clear();
  binary().coverage = profile::Coverage::kNotLookedUp;
  for (profile::Location& location : recording_.locations) location = {.binary = 0, .address = location.address};
  options.warn = [&](const std::string& sentence) { warnings_.push_back(sentence); };
  symbols::add_names(recording_, options);
}

const std::vector<profile::SourceFrame>& Foreign::frames(const std::string& label) const {
  return recording_.locations[probes_.at(label).location].frames;
}

std::string Foreign::functions(const std::string& label) const {
  std::string text;
  for (const profile::SourceFrame& frame : frames(label))
    text.append(text.empty() ? "" : " > ").append(recording_.texts[frame.name]);
  return text;
}

std::string_view Foreign::file(const std::string& label) const {
  return frames(label).empty() ? "" : recording_.texts[frames(label).back().file];
}

std::string Foreign::source(const std::string& label) const {
  return frames(label).empty() ? "" : fmt::format("{}:{}", profile::file_name(file(label)), frames(label).back().line);
}

std::string Foreign::true_source(const std::string& label, const std::string& file) const {
  return fmt::format("{}:{}", file, probes_.at(label).lines.at(0));
}

Foreign::Agreement Foreign::agreement() const {
  Agreement agreement;
  for (const Place& place : symbolized_) {
    const profile::Location& location = recording_.locations[place.location];
    if (location.frames.empty() || location.frames.back().line == 0) continue;
    if (std::ranges::equal(location.frames, place.lines, {}, &profile::SourceFrame::line))
      ++agreement.same;
    else
      agreement.different.push_back(location.address);
  }
  return agreement;
}

}  // namespace strobo::test
