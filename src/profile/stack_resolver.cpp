#include "profile/stack_resolver.h"

#include <algorithm>

namespace strobo::profile {
namespace {

constexpr std::string_view kAgentFile = "libstrobo-agent.so";

bool is_cut(const format::Sample& sample) {
  return !sample.frames.empty() && sample.end != format::StackEnd::kWhole && sample.end != format::StackEnd::kNotWalked;
}

}  // namespace

StackResolver::StackResolver(const Definitions& definitions, RecordingBuilder& builder)
    : definitions_(definitions), builder_(builder), recording_(builder.recording()) {
  for (const Binary& binary : recording_.binaries) is_agent_.push_back(binary.name() == kAgentFile);
}

uint32_t StackResolver::resolve(uint32_t process, const format::Sample& sample, const Scopes& scopes) {
  process_ = process;
  time_ = sample.time;
  drop_changed_levels(sample, scopes);
  if (levels_.empty()) extend(levels_.emplace_back(Level{.node = root_}), kNone, 0);

  const std::span<const uint64_t> changed = sample.frames.subspan(levels_.size() - 1);
  builder_.work(changed.size());
  Level level = levels_.back();
  for (const uint64_t frame : changed) {
    if (!follow_trail(level, frame)) add_frame(level, frame);
    levels_.push_back(level);
  }
  extend(level, kNone, kNone);  // Labels that claim more frames than there are.
  if (!level.hidden) return level.node;

  // Time spent in the agent's own code is not hidden.
  const LoadedModule& agent = *definitions_.modules[process].find(sample.frames.back(), sample.time).module;
  return recording_.stacks.child(level.node, builder_.location(agent.binary, sample.frames.back() - agent.bias));
}

bool StackResolver::follow_trail(Level& level, uint64_t frame) const {
  const uint32_t next = level.node + 1;
  if (next >= trail_.size() || trail_[next].frame != frame || trail_[next].scope == kNone) return false;
  const auto& [process, lifetime] = trail_scopes_[trail_[next].scope];
  if (process != process_ || !lifetime.contains(time_) || has_label_within(level, levels_.size())) return false;
  level.node = next;
  level.hidden = false;
  level.lifetime = level.lifetime.within(lifetime);
  return true;
}

void StackResolver::add_frame(Level& level, uint64_t frame) {
  constexpr size_t kLongestTrail = 4 << 20;
  const Resolved resolved = look_up(frame);
  const uint32_t next = level.node + 1;
  const bool is_plain =
      resolved.location != kNone && resolved.location != kOmittedFrames && !has_label_within(level, levels_.size());
  level.lifetime = level.lifetime.within(resolved.lifetime);
  level.hidden = resolved.location == kNone;
  level.shortened |= resolved.location == kOmittedFrames;
  extend(level, resolved.location, levels_.size());
  if (!is_plain || level.node != next || next >= kLongestTrail || next < trail_.size()) return;
  if (trail_scopes_.empty() || trail_scopes_.back() != std::pair(process_, resolved.lifetime)) {
    trail_scopes_.emplace_back(process_, resolved.lifetime);
  }
  trail_.resize(next);
  trail_.push_back({frame, static_cast<uint32_t>(trail_scopes_.size() - 1)});
}

void StackResolver::drop_changed_levels(const format::Sample& sample, const Scopes& scopes) {
  const uint32_t root = is_cut(sample) ? recording_.stacks.child(StackTree::kRoot, kCutStack) : StackTree::kRoot;
  size_t kept = std::exchange(root_, root) == root ? std::min(levels_.size(), sample.shared + 1) : 0;
  if (std::exchange(scopes_version_, scopes.version) != scopes.version) {
    const auto [old_label, new_label] = std::ranges::mismatch(labels_, scopes.labels);
    if (old_label != labels_.end()) kept = std::min<size_t>(kept, old_label->depth);
    if (new_label != scopes.labels.end()) kept = std::min<size_t>(kept, new_label->depth);
    labels_ = scopes.labels;
  }
  levels_.resize(kept);
  while (!levels_.empty() && !levels_.back().lifetime.contains(sample.time)) levels_.pop_back();
}

// Adds the location, unless it is kNone, and the labels that stand after no more than `depth` frames.
void StackResolver::extend(Level& level, uint32_t location, size_t depth) {
  const auto has_label = [&] { return has_label_within(level, depth); };
  const auto next_anchor = [&] { return has_label() ? anchor(labels_[level.next_label], location) : kNone; };
  const auto push = [&](uint32_t frame) { level.node = recording_.stacks.child(level.node, frame); };

  uint32_t until = next_anchor();
  uint32_t slice = until == kNone ? kNone : builder_.slice({location, kNone, until});
  if (location != kNone) push(slice == kNone ? location : builder_.label_location(kNone, slice));
  while (has_label()) {
    builder_.work(1);
    const uint32_t label = labels_[level.next_label++].label;
    const uint32_t from = std::exchange(until, until == kNone ? kNone : next_anchor());
    if (from != until) slice = builder_.slice({location, slice, until});
    push(builder_.label_location(label, from == until ? kNone : slice));
  }
}

// Where the label began, if that can say anything about the functions inlined at `host`.
uint32_t StackResolver::anchor(const PlacedLabel& label, uint32_t host) {
  if (label.address == 0 || host == kNone || recording_.locations[host].binary == kNone) return kNone;
  const uint32_t began = look_up(label.address).location;
  return began != kNone && recording_.locations[began].binary == recording_.locations[host].binary ? began : kNone;
}

StackResolver::Resolved StackResolver::look_up(uint64_t frame) {
  if (format::frame_kind(frame) == format::FrameKind::kScript) {
    return {definitions_.scripts.location(process_, format::ScriptFrame::of(frame), builder_)};
  }
  if (format::frame_kind(frame) != format::FrameKind::kAddress) {
    return {format::frame_kind(frame) == format::FrameKind::kOmitted ? kOmittedFrames : kUnknownFrame};
  }
  auto [module, lifetime] = definitions_.modules[process_].find(frame, time_);
  if (module == nullptr) {
    const uint32_t generated = definitions_.scripts.location(process_, frame, time_, lifetime, builder_);
    return {generated != kNone ? generated : builder_.location(kNone, frame), lifetime};
  }
  return {is_agent_[module->binary] ? kNone : builder_.location(module->binary, frame - module->bias), lifetime};
}

}  // namespace strobo::profile
