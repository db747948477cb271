// Android's method trace: version 2 for one clock, and 3 for both. It is a text part, a header, then records.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <iterator>
#include <stdexcept>

#include "export/call_sequence.h"
#include "export/writers.h"
#include "profile/text.h"

namespace strobo::exports {
namespace {

using Step = CallSequence::Step;

constexpr size_t kMostThreads = 32'767;
constexpr size_t kHeaderSize = 32;
constexpr uint32_t kExit = 1;
// Times have 32 bits, and the Firefox Profiler loses what begins at 0.
constexpr uint64_t kFirstMicrosecond = 1;
constexpr uint64_t kLongestNs = (uint64_t{0xffff'ffff} - kFirstMicrosecond) * 1000;

template <typename Number>
char* put_little_endian(char* out, Number number) {
  for (size_t i = 0; i < sizeof number; ++i) *out++ = static_cast<char>(number >> 8 * i);
  return out;
}

class ArtWriter {
 public:
  ArtWriter(const profile::Profile& profile, Clock clock, const Sink& sink)
      : profile_(profile), clock_(clock), sink_(sink), timeline_(profile), calls_(profile, timeline_) {}

  Notes write() {
    choose_threads();
    write_text();
    write_header();
    for (size_t i = 0; i < threads_.size(); ++i) write_records(threads_[i], i + 1);
    sink_({buffer_.data(), size_});
    if (is_cut_)
      notes_.emplace_back("ART's clocks stop at 71 minutes, so the trace ends there, with its overflow flag set.");
    return notes_;
  }

 private:
  struct Thread {
    size_t strand;
    size_t steps;  // Those that begin in time.
  };

  // The trace begins with its first sample, so that --from makes room for a later part.
  void choose_threads() {
    const std::vector<Strand>& strands = timeline_.strands();
    for (const Strand& strand : strands) {
      if (!strand.stretches.empty()) origin_ = std::min(origin_, strand.stretches.front().start);
    }
    for (size_t i = 0; i < strands.size(); ++i) {
      const std::vector<Stretch>& stretches = strands[i].stretches;
      if (stretches.empty()) continue;
      const size_t steps =
          std::ranges::count_if(stretches, [&](const Stretch& s) { return s.start - origin_ < kLongestNs; });
      is_cut_ |= stretches.back().end - origin_ > kLongestNs;
      elapsed_ = std::max(elapsed_, wall_time(stretches.back().end));
      for (size_t step = 0; step < steps; ++step)
        records_ += 2 * (calls_.steps(i)[step].depth - calls_.steps(i)[step].kept);
      if (steps != 0) threads_.push_back({i, steps});
    }
    if (threads_.size() > kMostThreads)
      throw profile::LimitError("an ART trace holds 32,767 threads; choose some with --threads");
    if (!threads_.empty() && strands[threads_.front().strand].process != strands[threads_.back().strand].process) {
      notes_.emplace_back("An ART trace has one process, so the threads of all of them stand together.");
    }
  }

  uint32_t wall_time(uint64_t time) const {
    return kFirstMicrosecond + microseconds(std::min(time - origin_, kLongestNs));
  }

  void write_text() {
    const profile::Recording& recording = profile_.recording();
    const bool overflowed = is_cut_ || recording.trace.overflowed ||
                            std::ranges::any_of(recording.processes, [](const profile::Process& process) {
                              return process.health.dropped_buffer_full != 0;
                            });
    std::string text = fmt::format(
        "*version\n{}\ndata-file-overflow={}\nclock={}\nelapsed-time-usec={}\nnum-method-calls={}\n"
        "clock-call-overhead-nsec={}\nvm=art\npid={}\n*threads\n",
        version(), overflowed, clock_names()[static_cast<size_t>(clock_)], elapsed_, records_,
        recording.trace.event_ps / 1000,
        threads_.empty() ? 0 : recording.processes[timeline_.strands()[threads_.front().strand].process].pid);
    for (size_t i = 0; i < threads_.size(); ++i) {
      text += fmt::format("{}\t{}\n", i + 1, profile::printable(timeline_.strands()[threads_[i].strand].name));
    }
    text += "*methods\n";
    std::vector<bool> listed(profile_.functions().size());
    for (uint32_t node = 1; node < calls_.tree().size(); ++node) {
      const uint32_t index = calls_.tree().frame(node);
      if (listed[index]) continue;
      listed[index] = true;
      // Readers garble a line that has an empty column.
      const profile::Function& function = profile_.functions()[index];
      text += fmt::format("{:#x}\t{}\t{}\t()\t{}\n", method_id(index),
                          function.module.empty() ? "-" : profile::printable(function.module),
                          profile::printable(function.name),
                          function.file == 0 ? "-" : profile::printable(recording.texts[function.file]));
    }
    sink_(text + "*end\n");
  }

  void write_header() {
    char* out = std::ranges::copy(std::string_view("SLOW"), buffer_.data()).out;
    out = put_little_endian<uint16_t>(out, version());
    out = put_little_endian<uint16_t>(out, kHeaderSize);
    out = put_little_endian<uint64_t>(
        out, (profile_.recording().unix_start_time() + (threads_.empty() ? 0 : origin_)) / 1000);
    put_little_endian<uint16_t>(out, clock_ == Clock::kDual ? 14 : 10);
    size_ = kHeaderSize;
  }

  void write_records(const Thread& thread, uint16_t id) {
    const std::vector<Stretch>& stretches = timeline_.strands()[thread.strand].stretches;
    const std::vector<Step>& steps = calls_.steps(thread.strand);
    std::vector<uint32_t> open;
    uint64_t cpu_ns = 0;
    const auto add = [&](uint32_t event, uint32_t cpu, uint32_t wall) {
      if (size_ >= kPieceSize) sink_({buffer_.data(), std::exchange(size_, 0)});
      char* out = put_little_endian(put_little_endian(&buffer_[size_], id), event);
      if (clock_ != Clock::kWall) out = put_little_endian(out, cpu);
      if (clock_ != Clock::kThreadCpu) out = put_little_endian(out, wall);
      size_ = out - buffer_.data();
    };
    for (size_t i = 0; i < thread.steps; ++i) {
      const Stretch& stretch = stretches[i];
      open.resize(steps[i].depth);
      for (uint32_t node = steps[i].node, depth = steps[i].depth; depth > steps[i].kept;
           node = calls_.tree().parent(node)) {
        open[--depth] = method_id(calls_.tree().frame(node));
      }
      uint32_t cpu = kFirstMicrosecond + microseconds(cpu_ns);
      uint32_t wall = wall_time(stretch.start);
      for (size_t depth = steps[i].kept; depth < open.size(); ++depth) add(open[depth], cpu, wall);

      if (profile_.recording().activities[stretch.activity].is_running()) {
        cpu_ns += std::min(stretch.duration_ns(), kLongestNs - (stretch.start - origin_));
      }
      cpu = kFirstMicrosecond + microseconds(cpu_ns);
      wall = wall_time(stretch.end);
      const size_t kept = i + 1 < thread.steps ? steps[i + 1].kept : 0;
      for (; open.size() > kept; open.pop_back()) add(open.back() | kExit, cpu, wall);
    }
  }

  static uint32_t method_id(uint32_t function) { return (function + 1) * 4; }
  int version() const { return clock_ == Clock::kDual ? 3 : 2; }

  const profile::Profile& profile_;
  Clock clock_;
  const Sink& sink_;
  Timeline timeline_;
  CallSequence calls_;
  std::vector<Thread> threads_;
  uint64_t origin_ = ~uint64_t{0};
  uint32_t elapsed_ = 0;
  uint64_t records_ = 0;
  bool is_cut_ = false;
  std::string buffer_ = std::string(kPieceSize + kHeaderSize, '\0');
  size_t size_ = 0;
  Notes notes_;
};

}  // namespace

Notes write_art(const profile::Profile& profile, const Options& options, const Sink& sink) {
  const profile::Recording& recording = profile.recording();
  const Clock all = !recording.has_cpu_time()               ? Clock::kWall
                    : recording.has(profile::Metric::kWall) ? Clock::kDual
                                                            : Clock::kThreadCpu;
  const Clock clock = options.clock.value_or(all);
  if (clock != all && all != Clock::kDual) {
    throw std::runtime_error(fmt::format("--clock: {} has only {} time",
                                         recording.is_trace() ? "this trace" : "a recording of states alone",
                                         all == Clock::kWall ? "wall" : "CPU"));
  }
  return ArtWriter(profile, clock, sink).write();
}

}  // namespace strobo::exports
