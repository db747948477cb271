// Writes a named recording: large_recording OUTPUT SAMPLES STACKS. Its shape is that of a compiler's, which is the
// least regular of the real programs here: stacks about 25 frames deep, of which about 10 change at each sample.
#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <random>
#include <string>
#include <vector>

#include "format/sample.h"
#include "profile/name_records.h"
#include "profile/recording_writer.h"

namespace strobo {
namespace {

using Stack = std::vector<uint64_t>;

constexpr uint32_t kThreads = 8;
constexpr uint64_t kFunctions = 10'000;
constexpr uint64_t kSitesInFunction = 4;
constexpr uint64_t kBase = 0x400000;
constexpr uint64_t kStart = 1'000'000'000;
constexpr uint64_t kInterval = 1'000'000;
constexpr size_t kSamplesInChunk = 250;

// Each keeps some of the one before it, and adds frames of its own.
std::vector<Stack> make_stacks(size_t count, std::mt19937_64& random) {
  std::vector<Stack> stacks;
  Stack stack{kBase};
  for (size_t i = 0; i < count; ++i) {
    const size_t dropped = random() % 8 + (stack.size() > 20 ? random() % 8 + 1 : 0) + (i % 1000 == 0 ? 15 : 0);
    stack.resize(stack.size() > dropped ? stack.size() - dropped : 1);
    for (size_t added = 3 + random() % 7; added != 0; --added)
      stack.push_back(kBase + random() % (kFunctions * kSitesInFunction));
    stacks.push_back(stack);
  }
  return stacks;
}

std::string record(size_t sample_count, const std::vector<Stack>& stacks, std::mt19937_64& random) {
  profile::BlockEncoder blocks;
  std::vector<uint8_t> records;
  const auto end_chunk = [&] {
    blocks.add_chunk(1, records);
    records.clear();
  };
  profile::append_record(records, format::Session{.time = kStart, .interval_ns = kInterval, .command = {"large\0", 6}});
  profile::append_record(records, format::Process{.time = kStart, .pid = 100, .executable = "/bin/large"});
  profile::append_record(records, format::Module{1, kStart, kBase, 2 * kBase, kBase, "/bin/large", "build"});
  for (uint32_t thread = 1; thread <= kThreads; ++thread) {
    const std::string name = fmt::format("worker {}", thread);
    profile::append_record(records,
                           format::Thread{.key = thread, .tid = 99 + thread, .is_main = thread == 1, .name = name});
  }
  end_chunk();

  // Each thread goes round all the stacks from its own place. One sample in ten goes back to a recent one, and one in
  // twenty is a wait.
  const size_t steps = sample_count / kThreads;
  for (size_t first = 0; first < steps; first += kSamplesInChunk) {
    for (uint32_t thread = 1; thread <= kThreads; ++thread) {
      format::SampleEncoder encoder;
      const Stack* last = nullptr;
      for (size_t step = first; step < std::min(steps, first + kSamplesInChunk); ++step) {
        const size_t back = random() % 10 == 0 ? random() % 50 : 0;
        const Stack& stack = stacks[(stacks.size() * thread / kThreads + step + stacks.size() - back) % stacks.size()];
        const bool waits = random() % 20 == 0;
        format::Sample sample{
            .thread = thread, .time = kStart + (step + 1) * kInterval, .duration_ns = kInterval - random() % 20'000};
        sample.state = waits ? format::ThreadState::kBlocked : format::ThreadState::kRunning;
        sample.wait = waits ? "futex" : "";
        sample.frames = stack;
        sample.shared = last == nullptr ? 0 : std::ranges::mismatch(stack, *last).in1 - stack.begin();
        const size_t size = records.size();
        records.resize(size + encoder.max_encoded_size(sample));
        records.resize(encoder.encode(&records[size], sample) - records.data());
        last = &stack;
      }
      end_chunk();
    }
  }
  profile::append_record(records, format::SessionEnd{.time = kStart + steps * kInterval});
  end_chunk();
  return profile::recording_header() + blocks.take_blocks();
}

// One call in eight is made from an inlined function.
std::string names_for(const std::string& file) {
  profile::Recording recording = profile::parse_recording(file);
  const auto frame = [&](uint64_t function, uint64_t line) {
    return profile::SourceFrame{
        recording.texts.intern(fmt::format("compiler::pass{}::visit_node{}", function / 100, function)),
        recording.texts.intern(fmt::format("/src/pass{}.cpp", function / 100)), static_cast<uint32_t>(line)};
  };
  for (profile::Location& location : recording.locations) {
    if (location.binary == profile::kNone) continue;
    const uint64_t function = location.address / kSitesInFunction;
    location.origin = profile::Origin::kDebugInfo;
    location.frames = {frame(function, 1 + location.address % 400)};
    if (location.address % 8 == 7) location.frames.push_back(frame(function * 31 % kFunctions, 1));
  }
  return profile::encode_names(recording);
}

}  // namespace
}  // namespace strobo

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  const std::string file =
      strobo::record(std::stoul(argv[2]), strobo::make_stacks(std::stoul(argv[3]), random), random);
  return (std::ofstream(argv[1], std::ios::binary) << file << strobo::names_for(file)).flush() ? 0 : 1;
}
