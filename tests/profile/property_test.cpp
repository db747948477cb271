#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <random>
#include <stdexcept>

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

}  // namespace
}  // namespace strobo::test
