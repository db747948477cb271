#include "session/destination.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "session/time_split.h"

namespace strobo::session {
namespace {

using format::RecordKind;

// Longer than a wait takes to be written and collected. What comes later still is in the next file.
constexpr int64_t kLateness = platform::kSecond;

format::Health less(format::Health health, format::Health before) {
  for (const auto total :
       {&format::Health::dropped_buffer_full, &format::Health::dropped_backed_off, &format::Health::dropped_busy,
        &format::Health::handler_ns, &format::Health::helper_cpu_ns, &format::Health::startup_ns,
        &format::Health::dropped_markers, &format::Health::dropped_scopes, &format::Health::dropped_calls}) {
    health.*total -= std::min(health.*total, before.*total);
  }
  return health;
}

bool begins_process_after(format::Bytes records, uint64_t instant) {
  const std::optional<format::RawRecord> first = format::RecordReader(records).next();
  return first && first->kind == RecordKind::kProcess && format::ByteReader(first->body).varint() > instant;
}

}  // namespace

Destination::Part::Part(std::string its_path, const Options& options, const Definitions::IsAlive& is_alive)
    : path(std::move(its_path)), file(path, options.ring_size), collector(file, options.ring_size, is_alive) {}

void Destination::Part::add(uint32_t process, format::Bytes records, int64_t now) {
  std::vector<uint8_t> changed;
  format::RecordReader reader(records);
  while (const std::optional<format::RawRecord> record = reader.next()) {
    const auto totals =
        record->kind == RecordKind::kHealth ? format::decode<format::Health>(record->body) : std::nullopt;
    if (!totals) {
      changed.insert(changed.end(), record->whole.begin(), record->whole.end());
      continue;
    }
    if (totals->time >= health[process].time) health[process] = *totals;
    profile::append_record(changed, less(*totals, health_before[process]));
  }
  collector.add(process, changed, now);
}

Destination::Destination(const Options& options, Listener& listener, CodeWatch& code_watch,
                         Definitions::IsAlive is_alive)
    : options_(options),
      listener_(listener),
      code_watch_(code_watch),
      is_alive_(std::move(is_alive)),
      part_(std::make_unique<Part>(first_path(), options, is_alive_)) {}

Destination::~Destination() = default;

std::string Destination::first_path() {
  if (!options_.every_ns) return options_.output;
  return shelf_.emplace(options_.output, options_.keep_bytes).path_for(platform::unix_time());
}

void Destination::begin(const format::Session& session) {
  profile::append_record(session_, session);
  part_->start = session.time;
  // Rotations are rounded down, and must not leave a sliver at the end.
  if (options_.duration_ns)
    stop_at(static_cast<int64_t>(session.time) + *options_.duration_ns - platform::kMillisecond);
  part_->collector.add(session, platform::now());
}

void Destination::add(uint32_t process, format::Bytes records, int64_t now) {
  if (!shelf_) return part_->collector.add(process, records, now);
  if (now >= next_rotation()) rotate(next_rotation(), now);
  if (earlier_ && begins_process_after(records, part_->start)) newcomers_.insert(process);
  if (!earlier_ || newcomers_.contains(process)) return part_->add(process, records, now);
  const SplitChunk split = split_chunk(records, part_->start);
  for (const std::vector<uint8_t>& chunk : split.before) earlier_->add(process, chunk, now);
  if (earlier_->health.contains(process)) part_->health_before[process] = earlier_->health[process];
  for (const std::vector<uint8_t>& chunk : split.after) part_->add(process, chunk, now);
}

void Destination::notice(std::string_view text, int64_t now) {
  part_->collector.add(format::Notice{static_cast<uint64_t>(now), text}, now);
}

int64_t Destination::next_rotation() const {
  const int64_t due = shelf_ ? static_cast<int64_t>(part_->start) + *options_.every_ns : platform::kNever;
  return due < stop_at_ ? due : platform::kNever;
}

// Samples have their times in whole microseconds.
void Destination::rotate(uint64_t instant, int64_t now) {
  if (now - static_cast<int64_t>(instant) > *options_.every_ns) instant = now;  // This process was stopped meanwhile.
  instant -= instant % platform::kMicrosecond;
  if (earlier_) shelve(*std::exchange(earlier_, nullptr), now);
  format::Session session = *format::decode<format::Session>(format::RecordReader(session_).next()->body);
  session.unix_time += instant - std::exchange(session.time, instant);
  session.joins_late = true;
  auto next = std::make_unique<Part>(shelf_->path_for(session.unix_time), options_, is_alive_);
  next->start = instant;
  next->collector.add(session, now);
  next->collector.take_over_from(part_->collector, now);
  std::erase_if(next->health = part_->health, [&](const auto& entry) { return !definitions().knows(entry.first); });
  next->health_before = next->health;
  part_->collector.add(format::SessionEnd{.time = instant}, now);
  earlier_ = std::exchange(part_, std::move(next));
  newcomers_.clear();
}

void Destination::flush(int64_t now) {
  const bool is_full = shelf_ && (part_->file.size() >= shelf_->largest_file() || part_->collector.is_half_full());
  if (now >= next_rotation() || (is_full && now < stop_at_)) rotate(std::min(next_rotation(), now), now);
  if (earlier_ && (has_ended_ || now >= static_cast<int64_t>(part_->start) + kLateness)) {
    shelve(*std::exchange(earlier_, nullptr), now);
  }
  part_->collector.flush(now);
  part_->file.publish();
  has_published_ = true;
}

void Destination::end(const format::SessionEnd& end) {
  has_ended_ = true;
  stop_at(0);
  // The system's count of CPU time is for the whole run.
  part_->collector.add(shelf_ ? format::SessionEnd{std::max(end.time, part_->start), end.outcome, end.code} : end,
                       static_cast<int64_t>(end.time));
}

Saved Destination::saved(Part& part, bool went_wrong) const {
  return {part.file.is_published() && !part.file.is_stream(), part.collector.held_files(), part.file.close(went_wrong),
          code_watch_.seen()};
}

void Destination::shelve(Part& part, int64_t now) {
  part.collector.flush(now);
  part.file.publish();
  shelf_->put(part.path, [&listener = listener_, path = part.path, what = saved(part, false)](bool has_time) {
    listener.on_part(path, what, has_time);
  });
  code_watch_.forget_the_gone();
}

Saved Destination::close(bool went_wrong) {
  if (!shelf_) return saved(*part_, went_wrong);
  if (has_published_ && has_ended_ && part_->file.is_published()) {
    shelf_->put(part_->path, [&listener = listener_, path = part_->path,
                              what = saved(*part_, false)](bool /*has_time*/) { listener.on_part(path, what, true); });
  }
  shelf_.reset();
  return {};
}

Progress Destination::progress(int64_t elapsed_ns) const {
  return {elapsed_ns, totals().samples, definitions().processes(), definitions().threads(), part_->file.size()};
}

}  // namespace strobo::session
