#include "profile/call_reader.h"

#include <algorithm>

namespace strobo::profile {
namespace {

using format::TraceClock;

// A thread's quick clock may be this far behind the one that dates modules, and its two clocks this far apart.
constexpr uint64_t kClockSlackNs = 10'000;

}  // namespace

CallReader::CallReader(const Definitions& definitions, RecordingBuilder& builder)
    : builder_(builder), recording_(builder.recording()), stacks_(definitions, builder) {}

bool CallReader::read(uint32_t process, const format::Calls& record) {
  if (!recording_.is_trace()) return false;
  if (record.time < recording_.processes[process].horizon) return true;
  begin(process, record);
  for (format::ByteReader in(format::bytes_of(record.open)); !in.at_end();) {
    if (!push(in)) return false;
  }
  resolve(0);

  const bool has_cpu_clock = recording_.session.clock != TraceClock::kWall;
  for (format::ByteReader in(format::bytes_of(record.events)); !in.at_end();) {
    events_.spend(1);
    const uint64_t head = in.varint();
    const uint64_t wall_ns = head >> format::Calls::kEventBits;
    const uint64_t cpu_ns = has_cpu_clock ? in.varint() : 0;
    if (in.failed() || time_ > record.time || wall_ns > record.time - time_) return false;
    pass_time(wall_ns, cpu_ns);

    const auto event = static_cast<format::Calls::Event>(head & ((1 << format::Calls::kEventBits) - 1));
    if (event == format::Calls::kNothing) continue;
    if (event == format::Calls::kExit ? open_.empty() : !push(in)) return false;
    if (event == format::Calls::kExit) open_.pop_back();
    resolve(event == format::Calls::kExit ? open_.size() : open_.size() - 1);
    has_just_entered_ = event == format::Calls::kEnter;
    if (has_just_entered_ && time_ >= recording_.processes[process].horizon) {
      recording_.amounts.push_back({time_, 1, activities_.call, stack_});
    }
  }
  if (has_just_entered_) pass_time(1, 1);  // The next record cannot tell that it has just begun.
  return true;
}

void CallReader::begin(uint32_t process, const format::Calls& record) {
  const Activity running{.thread = builder_.thread(process, record.thread),
                         .has_own_stack = true,
                         .wall_only = !recording_.has_cpu_time(),
                         .traced = true};
  Activity beginning = running, waiting = running, call = running;
  beginning.begins_call = true;
  waiting.state = format::ThreadState::kBlocked;
  call.metric = builder_.metric(kCalls);
  activities_ = {builder_.activity(running), builder_.activity(beginning),
                 recording_.session.clock == TraceClock::kDual ? builder_.activity(waiting) : kNone,
                 builder_.activity(call)};
  process_ = process;
  time_ = record.start;
  last_frame_ = 0;
  open_.clear();
  has_just_entered_ = false;
}

bool CallReader::push(format::ByteReader& in) {
  last_frame_ += format::unzigzag(in.varint());
  open_.push_back(last_frame_);
  return !in.failed() && open_.size() <= kMaxStackDepth;
}

void CallReader::resolve(size_t shared) {
  static const Scopes no_scopes;
  stack_ = stacks_.resolve(process_, {.time = time_ + kClockSlackNs, .frames = open_, .shared = shared}, no_scopes);
}

void CallReader::pass_time(uint64_t wall_ns, uint64_t cpu_ns) {
  const TraceClock clock = recording_.session.clock;
  const uint64_t start = std::exchange(time_, time_ + wall_ns);
  if (open_.empty() || wall_ns == 0) return;
  uint64_t running_ns = clock == TraceClock::kWall ? wall_ns : std::clamp<uint64_t>(cpu_ns, 1, wall_ns);
  if (clock == TraceClock::kDual && wall_ns - running_ns <= kClockSlackNs) running_ns = wall_ns;
  add_interval(start + running_ns, running_ns,
               std::exchange(has_just_entered_, false) ? activities_.beginning : activities_.running);
  if (clock == TraceClock::kDual && running_ns != wall_ns)
    add_interval(time_, wall_ns - running_ns, activities_.waiting);
}

void CallReader::add_interval(uint64_t end, uint64_t duration_ns, uint32_t activity) {
  const uint64_t horizon = recording_.processes[process_].horizon;
  if (end <= horizon) return;
  duration_.spend(duration_ns);
  Samples& samples = recording_.samples;
  samples.time.push_back(end);
  samples.duration.push_back(std::min(duration_ns, end - horizon));
  samples.activity.push_back(activity);
  samples.stack.push_back(stack_);
}

}  // namespace strobo::profile
