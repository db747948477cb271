#include "serve/page_routes.h"

#include <fmt/format.h>

#include <cmath>

#include "export/page.h"
#include "profile/name_records.h"
#include "remote/tape.h"
#include "serve/capture.h"
#include "serve/page_json.h"

namespace strobo::serve {
namespace {

using platform::kSecond;

constexpr int64_t kWindow = 10 * kSecond;
constexpr int64_t kPatience = 90 * kSecond;  // A browser runs a hidden tab's timers once a minute.
constexpr uint64_t kLargestRecording = 256 << 20, kLargestTrace = 32 << 20;

void send_json(httplib::Response& response, const std::function<void(exports::JsonStream&)>& write_fields) {
  const exports::Sink sink = [&](std::string_view bytes) { response.body += bytes; };
  exports::JsonStream json(sink);
  json.object([&] { write_fields(json); });
  json.finish();
  // The library would spend seconds in Brotli on the usual types.
  response.set_header("Content-Type", "application/octet-stream");
}

// Which of `words` the parameter is; the first if it is absent.
size_t choice_in(const httplib::Request& request, const std::string& name, const std::vector<std::string>& words) {
  const auto found = std::ranges::find(words, request.has_param(name) ? request.get_param_value(name) : words[0]);
  if (found == words.end())
    throw HttpError(kBadRequest, fmt::format("{} must be one of {}", name, fmt::join(words, ", ")));
  return found - words.begin();
}

// Bytes that come from a provider of known length are not compressed.
void send_page(httplib::Response& response, std::string page) {
  const auto bytes = std::make_shared<std::string>(std::move(page));
  response.set_content_provider(bytes->size(), "text/html; charset=utf-8",
                                [bytes](size_t offset, size_t size, httplib::DataSink& sink) {
                                  return sink.write(bytes->data() + offset, size);
                                });
}

}  // namespace

struct PageRoutes::Take final : Capture::Keeper {
  Take(std::string its_program, std::unique_ptr<remote::Follower> follower)
      : program(std::move(its_program)),
        mode(follower->session().mode),
        began(follower->session().time),
        whole(follower->session()),
        latest(follower->session(), kWindow),
        capture(std::move(follower), *this, kPatience) {}

  void add(uint32_t process, format::Bytes records) override {
    whole.add(process, records);
    latest.add(process, records);
    is_full |= remote::has_overflow(records);
  }

  std::string tend(const remote::Follower& follower) override {
    latest.let_go(platform::now(), [&](uint32_t pid) { return follower.has_process(pid); });
    return is_full || whole.size() > kLargestRecording ? "It stopped by itself, since it was as large as it may be."
                                                       : "";
  }

  const std::string program;
  const format::Mode mode;
  const uint64_t began;
  bool is_full = false;
  remote::Tape whole, latest;
  Capture capture;
};

PageRoutes::PageRoutes(httplib::Server& server, Context& context) : context_(context) {
  using httplib::Request;
  using httplib::Response;
  server.Get("/", [](const Request& /*in*/, Response& out) {
    std::string page;
    const exports::Sink sink = [&](std::string_view bytes) { page += bytes; };
    exports::PageWriter("Control", "control.js", sink, exports::PageWriter::Reach::kItsServer)
        .finish([](exports::JsonStream& json) { json.column("formats", exports::format_names(), std::identity()); });
    send_page(out, std::move(page));
  });
  server.Get("/api/programs", [this](const Request& /*in*/, Response& out) { list(out); });
  server.Get("/api/live", [this](const Request& in, Response& out) { show(out, in.get_param_value("metric")); });
  server.Post("/api/start", [this](const Request& in, Response& /*out*/) { start(in); });
  server.Post("/api/stop", [this](const Request& /*in*/, Response& /*out*/) {
    if (const std::shared_ptr<Take> take = present()) take->capture.stop();
  });
  server.Get("/view", [this](const Request& in, Response& out) { download(in, out, false); });
  server.Get("/download", [this](const Request& in, Response& out) { download(in, out, true); });
}

PageRoutes::~PageRoutes() = default;

std::shared_ptr<PageRoutes::Take> PageRoutes::present() {
  const std::scoped_lock lock(mutex_);
  return take_;
}

void PageRoutes::list(httplib::Response& response) const {
  const Options& options = context_.options;
  std::vector<remote::Program> programs = remote::list_programs(options.folders);
  if (options.program)
    std::erase_if(programs, [&](const remote::Program& each) { return !each.has_id(*options.program); });
  send_json(response, [&](exports::JsonStream& json) { write_programs(json, programs); });
}

void PageRoutes::start(const httplib::Request& request) {
  using format::Mode;
  const remote::Settings settings{
      .mode = std::array{Mode::kWall, Mode::kCpu, Mode::kTrace}[choice_in(request, "mode", {"wall", "cpu", "trace"})],
      .clock = static_cast<format::TraceClock>(choice_in(request, "clock", exports::clock_names())),
      .interval_ns = static_cast<uint64_t>(
          std::llround(number_in(request, "interval_ms", 0.1, 60000).value_or(1) * platform::kMillisecond)),
      .buffer_bytes = kLargestTrace,
      .features = request.get_param_value("features")};
  const std::scoped_lock starting(starting_);
  if (const std::shared_ptr<Take> take = present(); take && !take->capture.has_ended()) {
    throw HttpError(kConflict, "A profile is in progress, and has been left as it is.");
  }
  const remote::Program program = context_.program_for(request);
  auto take = std::make_shared<Take>(program.id,
                                     std::make_unique<remote::Follower>(context_.options.folders, program, settings));
  const std::scoped_lock lock(mutex_);
  take_ = std::move(take);
}

void PageRoutes::show(httplib::Response& response, const std::string& metric) {
  const std::shared_ptr<Take> take = present();
  if (!take) return send_json(response, [](exports::JsonStream& json) { json.field("state", "none"); });
  std::string bytes;
  const Capture::State state = take->capture.look(
      [&](const Capture::State& now) { bytes = (now.is_running ? take->latest : take->whole).recording(now.end); });
  const profile::Recording recording = context_.snapshots.read(bytes, state.files);
  std::optional<profile::Metric> chosen = recording.find_metric(metric);
  if (chosen && !recording.has(*chosen)) chosen.reset();
  send_json(response, [&](exports::JsonStream& json) {
    json.field("state", state.is_running ? "running" : "stopped");
    json.field("program", take->program);
    json.field("isTrace", take->mode == format::Mode::kTrace);
    json.field("elapsed", recording.end_time - take->began);
    json.field("why", state.why_ended);
    write_flame(json, profile::Profile(recording, chosen));
  });
}

void PageRoutes::download(const httplib::Request& request, httplib::Response& response, bool as_file) {
  const std::shared_ptr<Take> take = present();
  if (!take) throw HttpError(kNotFound, "Nothing has been recorded yet.");
  std::vector<std::string> names = exports::format_names();
  names.insert(names.begin(), "strobo");
  const std::string name = as_file ? names[choice_in(request, "format", names)] : "html";
  std::string bytes;
  const Capture::State state =
      take->capture.look([&](const Capture::State& now) { bytes = take->whole.recording(now.end); });
  const profile::Recording recording = context_.snapshots.read(bytes, state.files);
  if (name == "strobo") return send_download(response, bytes + profile::encode_names(recording), "profile.strobo");

  const exports::Format& format = exports::find_format(name);
  std::string file;
  format.write(profile::Profile(recording, format.default_metric(recording)), {},
               [&](std::string_view more) { file += more; });
  if (!as_file) return send_page(response, std::move(file));
  send_download(response, std::move(file),
                fmt::format("profile{}", format.extensions.substr(0, format.extensions.find(' '))));
}

}  // namespace strobo::serve
