#include "serve/pprof_routes.h"

#include <cmath>

#include "export/pprof.h"
#include "platform/tcp_callers.h"
#include "profile/caveats.h"
#include "remote/allocation_book.h"
#include "remote/tape.h"
#include "serve/capture.h"

namespace strobo::serve {
namespace {

using platform::kSecond;
using profile::Metric;

constexpr double kLongestScrape = 3600;
constexpr uint64_t kLargestCapture = 256 << 20;

constexpr const char* kIndex = R"(/debug/pprof/profile?seconds=30   CPU time
/debug/pprof/wall?seconds=30      time running and waiting; also /debug/fgprof
/debug/pprof/allocs               bytes allocated, and still live, since the first such request; also /debug/pprof/heap
/debug/pprof/allocs?seconds=30    the same for those seconds

Each takes pid=PID, and the first two hz=100.
)";

// It takes next to no samples.
remote::Settings allocation_settings() {
  return {.mode = format::Mode::kCpu, .interval_ns = 60 * kSecond, .features = "allocations"};
}

void send(httplib::Response& response, const profile::Recording& recording, exports::PprofLayout layout) {
  const profile::Profile profile(recording, std::nullopt);
  layout.comments = caveats_of(profile);
  std::string bytes;
  exports::write_pprof_as(profile, layout, [&](std::string_view more) { bytes += more; });
  send_download(response, std::move(bytes), "profile");
}

}  // namespace

// Collectors take the difference between one scrape and the next, so the totals go on between them.
struct PprofRoutes::Allocations final : Capture::Keeper {
  explicit Allocations(std::unique_ptr<remote::Follower> follower)
      : book(follower->session()), capture(std::move(follower), *this, 600 * kSecond) {}

  void add(uint32_t process, format::Bytes records) override { book.add(process, records); }
  std::string tend(const remote::Follower& follower) override {
    book.settle([&](uint32_t process) { return follower.has_key(process); });
    return book.size() > kLargestCapture / 4 ? "It is full." : "";
  }

  remote::AllocationBook book;
  Capture capture;
};

PprofRoutes::PprofRoutes(httplib::Server& server, Context& context) : context_(context) {
  using httplib::Request;
  using httplib::Response;
  server.Get("/debug/pprof/?", [](const Request& /*in*/, Response& out) { out.set_content(kIndex, "text/plain"); });
  server.Get("/debug/pprof/profile",
             [this](const Request& in, Response& out) { answer_time(in, out, format::Mode::kCpu); });
  for (const char* path : {"/debug/pprof/wall", "/debug/fgprof"}) {
    server.Get(path, [this](const Request& in, Response& out) { answer_time(in, out, format::Mode::kWall); });
  }
  server.Get("/debug/pprof/allocs",
             [this](const Request& in, Response& out) { answer_memory(in, out, "alloc_space"); });
  server.Get("/debug/pprof/heap", [this](const Request& in, Response& out) { answer_memory(in, out, "inuse_space"); });
  server.Get("/debug/pprof/[a-z]{1,20}", [](const Request& /*in*/, Response& out) {
    fail(out, {kNotFound, "Unknown profile. There are: profile, wall, allocs, heap."});
  });
}

PprofRoutes::~PprofRoutes() = default;

template <typename Keeper>
profile::Recording PprofRoutes::record_for(double seconds, const httplib::Request& request,
                                           const remote::Settings& settings) {
  remote::Follower follower(context_.options.folders, context_.program_for(request), settings);
  Keeper keeper(follower.session());
  const auto take = [&](uint32_t process, format::Bytes records) { keeper.add(process, records); };
  const int64_t end = platform::now() + std::llround(seconds * kSecond);
  while (platform::now() < end && !follower.is_over()) {
    follower.follow(std::min(end, platform::now() + kSecond / 4), take);
    if (context_.is_ending.load()) throw HttpError(kUnavailable, "the server is ending");
    if (keeper.size() > kLargestCapture)
      throw HttpError(kFailed, "the profile grew past 256 MiB: ask for fewer seconds");
    if (platform::has_tcp_caller_hung_up(request.remote_port, context_.port))
      throw HttpError(kUnavailable, "the caller has gone");
  }
  if constexpr (std::is_same_v<Keeper, remote::AllocationBook>)
    keeper.settle([&](uint32_t process) { return follower.has_key(process); });
  std::string bytes = keeper.recording(follower.finish(take));
  return context_.snapshots.read(bytes, follower.files());
}

void PprofRoutes::answer_time(const httplib::Request& request, httplib::Response& response, format::Mode mode) {
  const double seconds = number_in(request, "seconds", 0.01, kLongestScrape).value_or(30);
  const auto interval = static_cast<uint64_t>(std::llround(kSecond / number_in(request, "hz", 1, 10000).value_or(100)));
  const profile::Recording recording =
      record_for<remote::Tape>(seconds, request, {.mode = mode, .interval_ns = interval});
  using Column = exports::PprofLayout::Column;
  const Column cpu{Metric::kCpu, "cpu", "nanoseconds"}, wall{Metric::kWall, "wall", "nanoseconds"};
  send(response, recording,
       mode == format::Mode::kCpu
           ? exports::PprofLayout{{{Metric::kSamples, "samples", "count"}, cpu}, cpu, interval, "cpu"}
           : exports::PprofLayout{{wall}, wall, interval, "wall"});
}

profile::Recording PprofRoutes::allocations_so_far(const httplib::Request& request) {
  const remote::Program program = context_.program_for(request);
  std::shared_ptr<Allocations> found;
  {
    const std::scoped_lock lock(mutex_);
    std::erase_if(allocations_, [](const auto& entry) { return entry.second->capture.has_ended(); });
    if (!allocations_.contains(program.socket)) {
      allocations_.emplace(program.socket, std::make_shared<Allocations>(std::make_unique<remote::Follower>(
                                               context_.options.folders, program, allocation_settings())));
    }
    found = allocations_.at(program.socket);
  }
  std::string bytes;
  const Capture::State state =
      found->capture.look([&](const Capture::State& now) { bytes = found->book.recording(now.end); });
  return context_.snapshots.read(bytes, state.files);
}

void PprofRoutes::answer_memory(const httplib::Request& request, httplib::Response& response,
                                std::string_view by_default) {
  const std::optional<double> seconds = number_in(request, "seconds", 0.01, kLongestScrape);
  profile::Recording recording = seconds ? record_for<remote::AllocationBook>(*seconds, request, allocation_settings())
                                         : allocations_so_far(request);
  recording.has_threads = false;
  send(response, recording,
       {{{recording.find_metric("allocated"), "alloc_space", "bytes"},
         {recording.find_metric("live"), "inuse_space", "bytes"}},
        {std::nullopt, "space", "bytes"},
        format::kMeanAllocationGap,
        by_default});
}

}  // namespace strobo::serve
