#include "export/firefox_tables.h"

#include <algorithm>
#include <array>

namespace strobo::exports {

using profile::kNone;
using profile::StackTree;

uint32_t FirefoxCategories::of(uint32_t text) {
  constexpr size_t kMost = 256;  // The viewer keeps a category in a byte.
  if (text == 0 || (texts_.find(text) == kNone && kOwnCount + texts_.used().size() == kMost)) return kOther;
  return kOwnCount + texts_(text);
}

void FirefoxCategories::write(JsonStream& json) const {
  constexpr std::array kColours = {"green", "purple", "yellow", "magenta", "brown", "lightblue", "red"};
  const auto add = [&](std::string_view name, std::string_view colour) {
    json.object([&] {
      json.field("name", name);
      json.field("color", colour);
      json.repeated("subcategories", 1, R"("Other")");
    });
  };
  json.array("categories", [&] {
    add("Other", "grey");
    add("Native", "blue");
    add("Blocked", "lightred");
    add("Runnable", "orange");
    for (size_t i = 0; i < texts_.used().size(); ++i)
      add(recording_.texts[texts_.used()[i]], kColours[i % kColours.size()]);
  });
}

FirefoxTables::FirefoxTables(const profile::Profile& profile, FirefoxCategories& categories)
    : profile_(profile),
      recording_(profile.recording()),
      categories_(categories),
      resources_(recording_.binaries.size()),
      known_stacks_(recording_.stacks.size()),
      known_locations_(2 * recording_.locations.size()) {}

// One row for a function, whichever files its lines are in: the viewer would count two rows as two functions.
uint32_t FirefoxTables::function_row(uint32_t index) {
  const auto [entry, is_new] = function_rows_.try_emplace(index, functions_.size());
  if (is_new) {
    const profile::Function& function = profile_.functions()[index];
    functions_.push_back({text(function.name), function.file == 0 ? kNone : text(recording_.texts[function.file]),
                          function.binary == kNone ? int64_t{-1} : resources_(function.binary), function.is_script});
  }
  return entry->second;
}

// The frames of one location are neighbours in the table.
uint32_t FirefoxTables::first_frame(uint32_t location, bool is_root) {
  const uint32_t number = known_locations_(2 * location + (is_root ? 1 : 0));
  if (number < frame_rows_.size()) return frame_rows_[number];
  frame_rows_.push_back(frames_.size());

  const profile::Location& instruction = recording_.instruction(location);
  const std::span<const profile::Frame> frames = profile_.functions().at(location);
  for (uint32_t i = 0; i < frames.size(); ++i) {
    const profile::Function& function = profile_.functions()[frames[i].function];
    Frame& frame = frames_.emplace_back(Frame{.function = function_row(frames[i].function)});
    if (is_root && i == 0) frame.category = FirefoxCategories::kNative;
    if (function.label != kNone) {
      const uint32_t category = recording_.labels[function.label].category;
      if (category != 0) frame.category = categories_.of(category);
      continue;
    }
    if (frames[i].line != 0 && frames[i].file == function.file) frame.line = frames[i].line;
    if (function.is_script) continue;
    frame.inline_depth = profile_.functions().is_inlined(location, i) ? std::max(i, 1U) : 0;
    if (instruction.binary == kNone) continue;
    frame.address = static_cast<int64_t>(instruction.address);
    const profile::Function& real = profile_.functions()[profile_.functions().real(location)];
    const auto [entry, is_new] = symbol_rows_.try_emplace(profile_.functions().real(location), symbols_.size());
    if (is_new) symbols_.push_back({instruction.binary, instruction.address, text(real.name)});
    frame.symbol = entry->second;
    symbols_[frame.symbol].address = std::min(symbols_[frame.symbol].address, instruction.address);
  }
  return frame_rows_.back();
}

uint32_t FirefoxTables::stack(uint32_t stack, uint32_t activity) {
  for (; stack != StackTree::kRoot && known_stacks_.find(stack) == kNone; stack = recording_.stacks.parent(stack)) {
    path_.push_back(stack);
  }
  uint32_t row = stack == StackTree::kRoot ? kNone : stack_rows_[known_stacks_.find(stack)];
  for (; !path_.empty(); path_.pop_back()) {
    const uint32_t location = recording_.stacks.frame(path_.back());
    const uint32_t first = first_frame(location, row == kNone);
    for (uint32_t i = 0; i < profile_.functions().at(location).size(); ++i) {
      stacks_.emplace_back(row, first + i);
      row = stacks_.size() - 1;
    }
    known_stacks_(path_.back());
    stack_rows_.push_back(row);
  }

  const uint32_t wait = activity == kNone ? kNone : profile_.functions().wait(activity);
  if (wait == kNone) return row;
  const auto [frame, is_new_frame] = wait_frames_.try_emplace(wait, frames_.size());
  if (is_new_frame) {
    const bool is_runnable = recording_.activities[activity].state == format::ThreadState::kRunnable;
    frames_.push_back({.function = function_row(wait),
                       .category = is_runnable ? FirefoxCategories::kRunnable : FirefoxCategories::kBlocked});
  }
  const auto [entry, is_new] = wait_stacks_.try_emplace(profile::pack(row, wait), stacks_.size());
  if (is_new) stacks_.emplace_back(row, frame->second);
  return entry->second;
}

void FirefoxTables::write_frames(JsonStream& json) {
  json.object("frameTable", [&] {
    json.column("func", frames_, &Frame::function);
    json.column("address", frames_, &Frame::address);
    json.column("line", frames_, [](const Frame& frame) { return Nullable{frame.line}; });
    json.column("inlineDepth", frames_, &Frame::inline_depth);
    json.column("category", frames_, [](const Frame& frame) { return Nullable{frame.category}; });
    json.column("subcategory", frames_,
                [](const Frame& frame) { return Nullable{frame.category == kNone ? kNone : 0}; });
    json.column("nativeSymbol", frames_, [](const Frame& frame) { return Nullable{frame.symbol}; });
    json.repeated("column", frames_.size(), "null");
    json.repeated("innerWindowID", frames_.size(), "0");
    json.field("length", frames_.size());
  });
  json.object("funcTable", [&] {
    json.column("name", functions_, &Function::name);
    json.column("fileName", functions_, [](const Function& function) { return Nullable{function.file}; });
    json.column("resource", functions_, &Function::resource);
    json.column("isJS", functions_, &Function::is_script);
    json.repeated("relevantForJS", functions_.size(), "false");
    for (const char* key : {"lineNumber", "columnNumber"}) json.repeated(key, functions_.size(), "null");
    json.field("length", functions_.size());
  });
}

void FirefoxTables::flush(JsonStream& json) {
  json.object("stackTable", [&] {
    json.column("prefix", stacks_, [](const auto& row) { return Nullable{row.first}; });
    json.column("frame", stacks_, [](const auto& row) { return row.second; });
    json.field("length", stacks_.size());
  });
  write_frames(json);
  json.object("resourceTable", [&] {
    const std::vector<uint32_t>& binaries = resources_.used();
    json.column("lib", binaries, std::identity());
    json.column("name", binaries, [&](uint32_t binary) { return text(recording_.binaries[binary].name()); });
    json.repeated("host", binaries.size(), "null");
    json.repeated("type", binaries.size(), "1");  // A library.
    json.field("length", binaries.size());
  });
  json.object("nativeSymbols", [&] {
    json.column("libIndex", symbols_, &Symbol::binary);
    json.column("address", symbols_, &Symbol::address);
    json.column("name", symbols_, &Symbol::name);
    json.repeated("functionSize", symbols_.size(), "null");
    json.field("length", symbols_.size());
  });
  json.array("stringArray", [&] {
    for (uint32_t i = 0; i < texts_.size(); ++i) json.value(texts_[i]);
  });

  texts_ = {};
  stacks_.clear();
  frames_.clear();
  functions_.clear();
  symbols_.clear();
  stack_rows_.clear();
  frame_rows_.clear();
  for (Renumbering* numbers : {&resources_, &known_stacks_, &known_locations_}) numbers->clear();
  for (auto* rows : {&function_rows_, &symbol_rows_, &wait_frames_, &wait_stacks_})
    *rows = profile::NumberMap<uint32_t>();
}

}  // namespace strobo::exports
