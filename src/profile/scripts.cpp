#include "profile/scripts.h"

#include <fmt/core.h>

#include <algorithm>

namespace strobo::profile {

uint32_t Scripts::intern(std::string_view name, std::string_view file, uint32_t line, RecordingBuilder& builder) {
  const Function function{builder.name(name.empty() ? "(anonymous)" : name), builder.name(file), line};
  const auto [entry, is_new] = numbers_.try_emplace({function.file, function.name, line}, functions_.size());
  if (is_new) {
    builder.charge(RecordingBuilder::kEntrySize);
    functions_.push_back(function);
  }
  return entry->second;
}

bool Scripts::add(uint32_t process, const format::Function& record, RecordingBuilder& builder) {
  const auto [entry, is_new] = defined_.try_emplace(pack(process, record.key));
  if (is_new) {
    builder.charge(RecordingBuilder::kEntrySize / 2);
    entry->second = intern(record.name, record.file, record.line, builder);
  }
  return true;
}

bool Scripts::add(uint32_t process, const format::Code& record, RecordingBuilder& builder) {
  if (record.start >= record.end) return false;
  Code code;
  for (format::ByteReader in(format::bytes_of(record.lines)); !in.at_end();) {
    const uint64_t offset = in.varint();
    const uint64_t line = in.varint();
    if (in.failed() || (!code.lines.empty() && offset < code.lines.back().first)) return false;
    builder.charge(2 * sizeof code.lines[0]);
    code.lines.emplace_back(offset, line <= format::ScriptFrame::kLastLine ? line : 0);
  }
  if (!record.name.empty()) code.function = intern(record.name, record.file, record.line, builder);
  builder.charge(2 * RecordingBuilder::kEntrySize);
  listed_[process].push_back({.key = static_cast<uint32_t>(code_.size()),
                              .start = record.start,
                              .end = record.end,
                              .lifetime = {.from = record.time}});
  code_.push_back(std::move(code));
  return true;
}

// Reports tell functions apart by name and file, so those that share both get their first lines in their names.
void Scripts::finish(RecordingBuilder& builder) {
  for (auto& [process, code] : listed_) maps_.try_emplace(process, std::move(code), builder);
  const auto are_namesakes = [&](auto one, auto other) {
    return other != numbers_.end() && std::get<0>(one->first) == std::get<0>(other->first) &&
           std::get<1>(one->first) == std::get<1>(other->first);
  };
  for (auto entry = numbers_.begin(), before = numbers_.end(); entry != numbers_.end(); before = entry++) {
    Function& function = functions_[entry->second];
    const std::string_view name = builder.recording().texts[function.name];
    const bool is_vague =
        name == "(anonymous)" || are_namesakes(entry, before) || are_namesakes(entry, std::next(entry));
    if (is_vague && function.line != 0) function.name = builder.name(fmt::format("{}:{}", name, function.line));
  }
}

uint32_t Scripts::place(uint32_t function, uint32_t line, bool is_inlined, RecordingBuilder& builder) const {
  Recording& recording = builder.recording();
  const Function& found = functions_[function];
  const uint64_t address = uint64_t{function} << 25 | uint64_t{is_inlined} << 24 | line;
  const uint32_t index = builder.location(builder.script(recording.texts[found.file]), address);
  Location& location = recording.locations[index];
  if (location.frames.empty()) {
    location.origin = Origin::kDebugInfo;
    location.is_inlined = is_inlined;
    location.frames = {{found.name, found.file, line}};
  }
  return index;
}

uint32_t Scripts::location(uint32_t process, format::ScriptFrame frame, RecordingBuilder& builder) const {
  const auto entry = defined_.find(pack(process, frame.function));
  return entry == defined_.end() ? kUnknownFrame : place(entry->second, frame.line, frame.inlined, builder);
}

uint32_t Scripts::location(uint32_t process, uint64_t address, uint64_t time, Lifetime& lifetime,
                           RecordingBuilder& builder) const {
  const auto map = maps_.find(process);
  if (map == maps_.end()) return kNone;
  const ModuleMap::Answer answer = map->second.find(address, time);
  lifetime = lifetime.within(answer.lifetime);
  if (answer.module == nullptr || code_[answer.module->key].function == kNone) return kNone;
  const Code& code = code_[answer.module->key];
  const auto after = std::ranges::upper_bound(code.lines, std::pair(address - answer.module->start, kNone));
  return place(code.function, after == code.lines.begin() ? 0 : std::prev(after)->second, false, builder);
}

}  // namespace strobo::profile
