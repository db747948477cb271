#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <map>
#include <random>
#include <stdexcept>

#include "profile/groups.h"
#include "profile/recording_maker.h"

namespace strobo::test {
namespace {

using profile::parse_recording;
using profile::Recording;

using Stack = std::vector<uint64_t>;

struct Written {
  struct Block {
    size_t end;
    size_t samples;  // Up to its end.
    size_t segment;
  };

  std::string file;
  std::vector<Block> blocks;
  std::vector<Stack> stacks;  // A sample's time in milliseconds is its index.
};

size_t pick(size_t below) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<size_t>(0, below)); }

// Addresses are outside every module, so that a sample reads the same whatever else was lost.
Written some_recording() {
  std::mt19937_64 random(pick(1'000'000));
  Written written;
  AppMaker maker;
  Stack stack;
  size_t segment = 0;
  for (size_t blocks = 1 + pick(6); blocks != 0; --blocks) {
    for (size_t samples = 1 + random() % 12; samples != 0; --samples) {
      stack.resize(random() % (stack.size() + 1));
      for (size_t added = 1 + random() % 4; added != 0; --added)
        stack.push_back(0x10000 + (random() >> (9 + random() % 54)));
      maker.run(written.stacks.size(), stack);
      written.stacks.push_back(stack);
      if (random() % 5 == 0) maker.switch_to(1);
    }
    if (blocks == 1) maker.finish(written.stacks.size());
    written.blocks.push_back({maker.end_block(), written.stacks.size(), segment});
    if (random() % 2 == 0) continue;
    maker.start_segment();
    ++segment;
  }
  written.file = maker.bytes();
  return written;
}

// The indexes of the samples that were read, each checked against what was written.
std::vector<size_t> true_samples(const Recording& recording, const Written& written) {
  std::vector<size_t> indexes;
  for (size_t i = 0; i < recording.samples.size(); ++i) {
    Stack stack;
    for (uint32_t node = recording.samples.stack[i]; node != 0; node = recording.stacks.parent(node)) {
      stack.insert(stack.begin(), recording.locations[recording.stacks.frame(node)].address);
    }
    indexes.push_back((recording.samples.time[i] - kStart) / kMs);
    RC_ASSERT(stack == written.stacks.at(indexes.back()));
    RC_ASSERT(recording.samples.duration[i] == kMs);
  }
  RC_ASSERT(std::ranges::adjacent_find(indexes, std::greater_equal()) == indexes.end());
  return indexes;
}

TEST(Property, WhatIsWrittenIsRead) {
  EXPECT_TRUE(rc::check([] {
    const Written written = some_recording();
    const Recording recording = parse_recording(written.file);
    RC_ASSERT(true_samples(recording, written).size() == written.stacks.size());
    RC_ASSERT(!recording.file.cut && recording.file.damaged_blocks + recording.file.damaged_records == 0);
  }));
}

void check_cut(const Written& written, size_t size) {
  const Recording recording = parse_recording(std::string_view(written.file).substr(0, size));
  size_t whole_samples = 0;
  for (const Written::Block& block : written.blocks) whole_samples = block.end <= size ? block.samples : whole_samples;
  RC_ASSERT(true_samples(recording, written).size() == whole_samples);
  RC_ASSERT(recording.file.cut);
  RC_ASSERT(recording.file.damaged_blocks == 0U);
}

TEST(Property, ACutFileGivesItsWholeBlocksAndSaysSo) {
  EXPECT_TRUE(rc::check([] {
    const Written written = some_recording();
    check_cut(written, format::kFileHeaderSize + pick(written.file.size() - format::kFileHeaderSize));
    if (written.blocks.size() > 1) check_cut(written, written.blocks[pick(written.blocks.size() - 1)].end);
  }));
}

TEST(Property, ANamedFileCutAtEveryByteSaysSo) {
  const std::string file = demo_recording();
  const size_t names_start = file.size() - parse_recording(file).file.names_bytes;
  for (size_t size = 0; size < file.size(); ++size) {
    const std::string part = file.substr(0, size);
    if (size < format::kFileHeaderSize) {
      EXPECT_THROW(parse_recording(part), std::runtime_error) << size;
      continue;
    }
    const Recording recording = parse_recording(part);
    EXPECT_EQ(recording.file.cut, size != names_start) << size;  // There it is whole, and not yet named.
    EXPECT_EQ(recording.samples.size(), size < names_start ? 0U : 9U) << size;
    EXPECT_FALSE(recording.file.has_names) << size;
  }
}

TEST(Property, DamageIsCountedAndCostsNoMoreThanTheRestOfItsSegment) {
  EXPECT_TRUE(rc::check([] {
    const Written written = some_recording();
    const size_t hit = pick(written.blocks.size());
    const size_t start = hit == 0 ? format::kFileHeaderSize : written.blocks[hit - 1].end;
    const size_t size = written.blocks[hit].end - start;
    const size_t at = start + pick(size);
    std::string file = written.file;
    if (const size_t kind = pick(3); kind == 0) {
      file[at] = static_cast<char>(file[at] ^ (1 + pick(255)));
    } else if (kind == 1) {
      file.erase(at, 1 + pick(std::min(size - 1, start + size - at)));
    } else {
      file.insert(at, 1 + pick(100), static_cast<char>(~file[at]));
    }

    const Recording recording = parse_recording(file);
    RC_ASSERT(recording.file.damaged_blocks != 0 || recording.file.cut);
    const std::vector<size_t> read = true_samples(recording, written);
    for (size_t i = 0; i < written.blocks.size(); ++i) {
      if (i >= hit && written.blocks[i].segment == written.blocks[hit].segment) continue;
      RC_ASSERT(std::ranges::binary_search(read, written.blocks[i].samples - 1));
    }
  }));
}

// Every sampled address is in "inner", inlined into "real". A label that began in "real" stands between the two.
TEST(Property, LabelsStandWhereTheyWereWrittenWhateverChangesAroundThem) {
  EXPECT_TRUE(rc::check([] {
    constexpr uint64_t kAddresses = 3;
    const std::vector<std::string> names = {"a", "b", "c"};
    std::map<uint64_t, std::vector<Inlined>> functions = {{0, {{"real", 99}}}};
    for (uint32_t i = 1; i <= kAddresses; ++i) functions[i] = {{"real", i}, {"inner"}};

    std::mt19937_64 random(pick(1'000'000));
    AppMaker maker;
    Stack stack;
    std::vector<format::Label> labels;
    std::vector<std::string> expected;
    for (uint64_t ms = 1; ms <= 30; ++ms) {
      stack.resize(random() % (stack.size() + 1));
      for (size_t added = 1 + random() % 3; added != 0; --added) stack.push_back(0x1001 + random() % kAddresses);
      if (random() % 2 == 0) labels.resize(random() % (labels.size() + 1));
      std::erase_if(labels, [&](const format::Label& label) { return label.depth > stack.size(); });
      while (random() % 3 == 0) {
        const uint32_t least = labels.empty() ? 0 : labels.back().depth;
        const auto depth = static_cast<uint32_t>(least + random() % (stack.size() + 1 - least));
        labels.push_back({depth, random() % 2 * 0x1000, names[random() % names.size()]});
      }

      std::string scopes;
      std::string text;
      auto label = labels.begin();
      for (size_t depth = 0; depth <= stack.size(); ++depth) {
        if (depth != 0) text += ";real";
        for (; label != labels.end() && label->depth == depth && label->address != 0; ++label)
          text.append(";").append(label->name);
        if (depth != 0) text += ";inner";
        for (; label != labels.end() && label->depth == depth; ++label) text.append(";").append(label->name);
      }
      for (const format::Label& each : labels) scopes += encoded(each);
      maker.run(ms, stack, 1, scopes);
      expected.push_back(text.substr(1));
      if (random() % 8 == 0) maker.switch_to(1);
    }
    const Recording recording = parse_recording(with_names(maker.finish(30), functions));
    for (size_t i = 0; i < expected.size(); ++i) RC_ASSERT(stack_text(recording, i) == expected[i]);
  }));
}

// Spans overlap at random. Some are known from samples alone, some from their markers alone, and some from both.
TEST(Property, SpansAndTagsChooseTheSamplesThatACountWould) {
  EXPECT_TRUE(rc::check([] {
    struct Span {
      uint32_t thread;
      uint64_t from_ms;
      uint64_t to_ms;
      std::string_view name;
      uint64_t told;  // 0 by samples, 1 by its marker, 2 by both.
    };
    constexpr uint64_t kLength = 40;
    std::mt19937_64 random(pick(1'000'000));
    AppMaker maker;
    std::vector<Span> spans;
    for (uint64_t from = 0; from < kLength; from += 1 + random() % 6) {
      const Span& span = spans.emplace_back(Span{static_cast<uint32_t>(1 + random() % 2), from,
                                                 std::min(kLength, from + 1 + random() % 9),
                                                 from == 0 || random() % 2 == 0 ? "wanted" : "other", random() % 3});
      if (span.told == 0) continue;
      maker.add(format::Marker{kStart + span.to_ms * kMs, span.thread, format::MarkerRole::kSpan,
                               (span.to_ms - from) * kMs, span.name});
    }
    std::map<std::string_view, uint64_t> expected;
    for (const uint32_t thread : {1, 2}) {
      for (uint64_t ms = 1; ms <= kLength; ++ms) {
        const std::string_view value = random() % 2 == 0 ? "x" : "y";
        std::string scopes = encoded(format::Tag{"key", "outer"}, format::Tag{"key", value});
        bool inside = false;
        for (const Span& span : spans) {
          if (span.thread != thread || ms <= span.from_ms || ms > span.to_ms) continue;
          inside |= span.name == "wanted";
          if (span.told != 1)
            scopes += encoded(format::OpenSpan{.start = kStart + span.from_ms * kMs, .name = span.name});
        }
        maker.run(ms, {0x1010}, thread, scopes);
        if (inside) expected[value] += kMs;
      }
    }

    const Recording recording = parse_recording(maker.finish(kLength));
    std::map<std::string_view, uint64_t> found;
    for (const auto& [value, weight] : groups_by(profile::Profile(recording, {}, {.spans = {"wanted"}}), "key"))
      found[value] = weight;
    RC_ASSERT(found == expected);
    const profile::Profile whole(recording, {});
    RC_ASSERT(whole.markers().size() == spans.size());
    for (size_t i = 0; i < spans.size(); ++i) {
      const profile::Marker& marker = recording.markers[whole.markers()[i]];
      RC_ASSERT(marker.duration_ns() == (spans[i].to_ms - spans[i].from_ms) * kMs);
      RC_ASSERT(marker.unfinished == (spans[i].told == 0));
    }
  }));
}

}  // namespace
}  // namespace strobo::test
