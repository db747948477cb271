#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <array>
#include <random>
#include <vector>

#include "format/annotations.h"
#include "format/block.h"
#include "format/codec.h"
#include "format/sample.h"

namespace strobo::format {
namespace {

using Buffer = std::vector<uint8_t>;

// In a buffer of just the size that was promised, so that a sanitizer sees any byte too many.
template <typename Record>
Buffer encoded(const Record& record) {
  Buffer bytes(max_encoded_size(record));
  bytes.resize(encode(bytes.data(), record) - bytes.data());
  return bytes;
}

uint64_t any_width(std::mt19937_64& random) { return random() >> random() % 64; }

struct KeptSample {
  Sample fields;
  std::vector<uint64_t> frames;
};

std::vector<KeptSample> random_samples(uint64_t seed, Buffer& chunk) {
  std::mt19937_64 random(seed);
  std::vector<KeptSample> samples(random() % 20);
  constexpr std::array<std::string_view, 3> kTexts = {"", "one", "another"};
  SampleEncoder encoder;
  std::vector<Buffer> pieces;  // The encoder looks back at them.
  std::vector<uint64_t> frames;
  for (KeptSample& kept : samples) {
    frames.resize(random() % (frames.size() + 1));
    const size_t shared = random() % (frames.size() + 1);
    for (size_t added = random() % 40; added > 0; --added) frames.push_back(any_width(random));
    kept = {{.thread = static_cast<uint32_t>(random()),
             .time = (any_width(random) >> 12) * 1000,
             .duration_ns = any_width(random),
             .state = static_cast<ThreadState>(random() % 3),
             .end = static_cast<StackEnd>(random() % 20),
             .wait = random() % 2 == 0 ? "" : "futex",
             .shared = shared,
             .scopes = bytes_of(kTexts[random() % kTexts.size()]),
             .program_state = kTexts[random() % kTexts.size()]},
            frames};
    kept.fields.frames = kept.frames;
    if (random() % 2 == 0) kept.fields.delay_ns = (any_width(random) >> 12) * 1000;
    Buffer& bytes = pieces.emplace_back(encoder.max_encoded_size(kept.fields));
    chunk.insert(chunk.end(), bytes.data(), encoder.encode(bytes.data(), kept.fields));
  }
  return samples;
}

TEST(Format, TheBytesOfVersionOneStayAsTheyAre) {
  EXPECT_EQ(encoded(Thread{.key = 1, .tid = 300, .time = 2, .named_at = 3, .is_main = true, .name = "io"}),
            (Buffer{6, 10, 1, 0xac, 2, 2, 3, 1, 0, 2, 'i', 'o'}));
  const std::vector<uint64_t> frames{16, 15};
  Buffer bytes(64);
  const Sample sample{.thread = 7, .time = 2001, .duration_ns = 5, .frames = frames};
  bytes.resize(SampleEncoder().encode(bytes.data(), sample) - bytes.data());
  EXPECT_EQ(bytes, (Buffer{1, 10, 6, 5, 7, 0, 0, 0, 0, 2, 32, 1}));
}

TEST(Format, AndSoDoThoseOfAnnotations) {
  EXPECT_EQ(encoded(Marker{1, 2, MarkerRole::kTaskRun, 3, "n", "c", "d", "s", "t", 5, 6, 7}),
            (Buffer{13, 17, 1, 2, 4, 3, 1, 'n', 1, 'c', 1, 'd', 1, 's', 1, 't', 5, 6, 7}));
  EXPECT_EQ(encoded(Counter{1, "n", 2}), (Buffer{14, 4, 1, 1, 'n', 2}));
  EXPECT_EQ(encoded(Label{1, 2, "n", "c", "t"}), (Buffer{24, 8, 1, 2, 1, 'n', 1, 'c', 1, 't'}));
  EXPECT_EQ(encoded(Tag{"k", "v"}), (Buffer{25, 4, 1, 'k', 1, 'v'}));
  EXPECT_EQ(encoded(OpenSpan{MarkerRole::kFrame, 3, 4, "n"}), (Buffer{26, 5, 2, 3, 4, 1, 'n'}));
  EXPECT_EQ(encoded(Field{"n", FieldType::kBytes, 3, "t"}), (Buffer{27, 6, 1, 'n', 5, 3, 1, 't'}));

  Buffer bytes(256);
  SampleEncoder encoder;
  const Sample sample{.end = StackEnd::kNotWalked, .scopes = bytes_of("x"), .program_state = "p", .delay_ns = 2000};
  bytes.resize(encoder.encode(encoder.encode(bytes.data(), sample), sample) - bytes.data());
  const Buffer first{1, 14, 0, 0, 0, 0, 20, 0, 0, 0, 1, 'p', 3, 0, 1, 'x'};
  EXPECT_EQ(Buffer(bytes.begin(), bytes.begin() + first.size()), first);
  EXPECT_EQ(Buffer(bytes.begin() + first.size(), bytes.end()), (Buffer{1, 12, 0, 0, 0, 0, 20, 0, 0, 0, 1, 'p', 3, 1}));
}

TEST(Format, TheChecksumIsCrc32) {
  EXPECT_EQ(checksum(bytes_of("123456789")), 0xcbf43926);
  EXPECT_EQ(checksum(bytes_of("The quick brown fox jumps over the lazy dog")), 0x414fa339U);
}

TEST(Format, FieldsThatAnotherVersionLacksOrAddsAreNoError) {
  EXPECT_EQ(decode<ThreadEnd>(Buffer{4})->fields(), (ThreadEnd{4, 0}.fields()));
  EXPECT_EQ(decode<ThreadEnd>(Buffer{4, 5, 6, 7})->fields(), (ThreadEnd{4, 5}.fields()));
}

TEST(Format, ANumberTooLargeForItsFieldIsAnError) {
  EXPECT_FALSE(decode<ThreadEnd>(Buffer{0x80, 0x80, 0x80, 0x80, 0x10}));
}

TEST(Format, ARecordComesBackAsItWas) {
  EXPECT_TRUE(rc::check([](uint32_t key, uint64_t start, const std::string& build_id, uint16_t path_size) {
    const std::string path(path_size, '/');
    Module module{.key = key, .start = start, .end = ~start, .path = path, .build_id = build_id};
    const Buffer bytes = encoded(module);
    RecordReader reader(bytes);
    const std::optional<RawRecord> record = reader.next();
    RC_ASSERT(record && record->kind == RecordKind::kModule && record->whole.size() == bytes.size());
    const bool same = decode<Module>(record->body)->fields() == module.fields();
    RC_ASSERT(same);
  }));
}

TEST(Format, AChunkCutAtAnyByteGivesItsWholeSamples) {
  EXPECT_TRUE(rc::check([](uint64_t seed, uint16_t lost) {
    Buffer chunk;
    const std::vector<KeptSample> samples = random_samples(seed, chunk);
    for (const size_t size : {chunk.size(), chunk.size() - lost % (chunk.size() + 1)}) {
      std::vector<uint64_t> frames(1000);
      SampleDecoder decoder(frames);
      RecordReader reader(Bytes(chunk).first(size));
      size_t count = 0;
      size_t bytes_read = 0;
      while (const std::optional<RawRecord> record = reader.next()) {
        const Sample got = decoder.decode(record->body).value();
        const Sample& put = samples.at(count++).fields;
        const bool same = got.thread == put.thread && got.time == put.time && got.duration_ns == put.duration_ns &&
                          got.state == put.state && got.end == put.end && got.wait == put.wait &&
                          std::ranges::equal(got.frames, put.frames) && text_of(got.scopes) == text_of(put.scopes) &&
                          got.program_state == put.program_state && got.delay_ns == put.delay_ns;
        RC_ASSERT(same);
        bytes_read += record->whole.size();
      }
      RC_ASSERT(reader.failed() == (bytes_read != size));
      RC_ASSERT((count == samples.size()) == (size == chunk.size()));
    }
  }));
}

TEST(Format, DamageNeverLeadsOutsideTheBuffers) {
  EXPECT_TRUE(rc::check([](uint64_t seed) {
    Buffer chunk{0};
    random_samples(seed, chunk);
    std::mt19937_64 random(seed);
    for (int damaged = 0; damaged < 8; ++damaged) chunk[random() % chunk.size()] = random();
    std::vector<uint64_t> frames(24);
    SampleDecoder decoder(frames);
    RecordReader reader(Bytes(chunk).subspan(1));
    while (const std::optional<RawRecord> record = reader.next()) {
      RC_ASSERT(record->body.size() < chunk.size());
      RC_ASSERT(decoder.decode(record->body).value_or(Sample{}).frames.size() <= frames.size());
    }
  }));
}

}  // namespace
}  // namespace strobo::format
