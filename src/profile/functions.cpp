#include "profile/functions.h"

#include <fmt/core.h>

#include <algorithm>

#include "profile/limits.h"

namespace strobo::profile {
namespace {

enum class Fit : uint8_t { kNo, kPart, kWord, kExact };

Fit fit_of(std::string_view name, std::string_view wanted) {
  if (name == wanted) return Fit::kExact;
  Fit fit = Fit::kNo;
  for (size_t at = name.find(wanted); at != std::string_view::npos; at = name.find(wanted, at + 1)) {
    const std::string_view after = name.substr(at + wanted.size());
    const bool starts_word = at == 0 || name.substr(0, at).ends_with("::");
    if (starts_word && (after.empty() || after.starts_with('(') || after.starts_with('<'))) return Fit::kWord;
    fit = Fit::kPart;
  }
  return fit;
}

// How many of the functions at `host` had been entered at `began` too. Two calls of one inlined function are told apart
// by their lines.
size_t common_frames(const Location& host, const Location& began) {
  const std::vector<SourceFrame>& a = host.frames;
  const std::vector<SourceFrame>& b = began.frames;
  size_t count = 1;
  while (count < std::min(a.size(), b.size()) && a[count - 1] == b[count - 1] && a[count].name == b[count].name)
    ++count;
  return count;
}

}  // namespace

void Functions::add_labels(const Recording& recording) {
  Budget bytes(kMaxDefinitionBytes, "the names of its labels take over 384 MiB");
  for (const Label& label : recording.labels) {
    const std::string_view name = label.name == 0 ? "[label]" : recording.texts[label.name];
    const std::string_view whole =
        label.text == 0
            ? name
            : made_up_names_[made_up_names_.intern(fmt::format("{}: {}", name, recording.texts[label.text]))];
    bytes.spend(whole.size());
    functions_.push_back({.name = whole, .label = size()});
    label_names_.push_back(name);
  }
}

Functions::Functions(const Recording& recording) {
  add_labels(recording);
  std::vector<size_t> slice_ends;
  for (const Slice& slice : recording.slices) {
    const Location& host = recording.locations[slice.host];
    const size_t end = recording.is_trace()   ? 1
                       : slice.until == kNone ? host.frames.size()
                                              : common_frames(host, recording.locations[slice.until]);
    slice_ends.push_back(std::max(end, slice.previous == kNone ? 1 : slice_ends[slice.previous]));
  }
  Budget sliced(kMaxSlicedFrames, "its labels stand among over 16 Mi inlined functions");

  NumberMap<uint32_t> named;
  NumberMap<uint32_t> made_up;
  const auto intern = [&](NumberMap<uint32_t>& index, const TextTable& texts, uint32_t binary, uint32_t name) {
    const auto [entry, is_new] = index.try_emplace(pack(binary, name), functions_.size());
    if (is_new) {
      functions_.push_back({.name = texts[name],
                            .module = binary == kNone ? "" : recording.binaries[binary].name(),
                            .binary = binary,
                            .is_script = binary != kNone && recording.binaries[binary].is_script});
    }
    return entry->second;
  };
  const auto make_up = [&](uint32_t binary, const std::string& name) {
    return intern(made_up, made_up_names_, binary, made_up_names_.intern(name));
  };

  for (const Location& location : recording.locations) {
    first_frame_.push_back(frames_.size());
    if (location.label != kNone) frames_.push_back({location.label});
    if (location.slice != kNone) {
      const Slice& slice = recording.slices[location.slice];
      for (size_t i = slice.previous == kNone ? 0 : slice_ends[slice.previous]; i < slice_ends[location.slice]; ++i) {
        sliced.spend(1);
        frames_.push_back(frames_[first_frame_[slice.host] + i]);
      }
    }
    for (const SourceFrame& frame : location.frames) {
      frames_.push_back({intern(named, recording.texts, location.binary, frame.name), frame.file, frame.line});
      if (uint32_t& file = functions_[frames_.back().function].file; file == 0) file = frame.file;
      if (recording.is_trace()) break;  // A call's address is its function's first, whatever was inlined there.
    }
    if (frames_.size() != first_frame_.back()) continue;
    const std::string name = location.binary == kNone
                                 ? "[unknown code]"
                                 : address_name(recording.binaries[location.binary], location.address);
    frames_.push_back({make_up(location.binary, name)});
  }
  first_frame_.push_back(frames_.size());
  for (uint32_t i = 0; i < recording.locations.size(); ++i) {
    const Location& location = recording.locations[i];
    inlined_.push_back(location.is_inlined);
    real_.push_back(at(location.slice == kNone ? i : recording.slices[location.slice].host).front().function);
    if (location.binary != kNone && location.origin <= Origin::kUnwindRange)
      functions_[at(i).front().function].is_named = false;
  }

  stack_functions_ = functions_.size();
  for (const Activity& activity : recording.activities) {
    waits_.push_back(activity.is_waiting() ? make_up(kNone, fmt::format("[{}]", state_name(recording, activity)))
                                           : kNone);
  }
}

std::vector<bool> Functions::matching(std::string_view name) const {
  std::vector<Fit> fits(functions_.size(), Fit::kNo);
  Fit best = Fit::kPart;
  for (size_t i = 0; i < stack_functions_; ++i) {
    fits[i] = i < label_names_.size() && label_names_[i] == name ? Fit::kExact : fit_of(functions_[i].name, name);
    best = std::max(best, fits[i]);
  }
  std::vector<bool> matches(fits.size());
  for (size_t i = 0; i < fits.size(); ++i) matches[i] = fits[i] == best;
  return matches;
}

}  // namespace strobo::profile
