// SIGNAL-SAFE.
#include "format/sample.h"

#include "format/codec.h"

namespace strobo::format {
namespace {

constexpr size_t kFixedFields = 11;
constexpr uint64_t kNsPerUs = 1000;

}  // namespace

size_t SampleEncoder::max_encoded_size(const Sample& sample) const {
  const size_t numbers = kFixedFields + sample.frames.size() - usable_shared(sample);
  return kMaxRecordPrefix + numbers * kMaxVarintSize + sample.wait.size() + sample.scopes.size() +
         sample.program_state.size();
}

// Fields that seldom change stand together, so that they compress as one match.
uint8_t* SampleEncoder::encode(uint8_t* out, const Sample& sample) {
  const uint64_t time_us = (sample.time + kNsPerUs - 1) / kNsPerUs;
  const size_t shared = usable_shared(sample);
  uint8_t* end = begin_record(out, RecordKind::kSample);
  end = put_varint(end, zigzag(time_us - time_us_));
  end = put_varint(end, sample.duration_ns);
  end = put_varint(end, sample.thread);
  end = put_varint(end, static_cast<uint64_t>(sample.state));
  end = put_varint(end, static_cast<uint64_t>(sample.end));
  end = put_string(end, sample.wait);
  end = put_varint(end, shared);
  end = put_varint(end, sample.frames.size() - shared);
  uint64_t caller = shared == 0 ? 0 : sample.frames[shared - 1];
  for (const uint64_t frame : sample.frames.subspan(shared)) {
    end = put_varint(end, zigzag(frame - caller));
    caller = frame;
  }
  time_us_ = time_us;
  depth_ = sample.frames.size();
  if (sample.scopes.empty() && sample.program_state.empty() && !sample.delay_ns) return end_record(out, end);

  end = put_string(end, sample.program_state);
  end = put_varint(end, sample.delay_ns ? *sample.delay_ns / kNsPerUs + 1 : 0);
  const bool repeats = !sample.scopes.empty() && text_of(sample.scopes) == text_of(scopes_);
  end = put_varint(end, repeats ? 1 : 0);
  if (repeats || sample.scopes.empty()) return end_record(out, end);
  end = end_record(out, put_string(end, text_of(sample.scopes)));
  scopes_ = {end - sample.scopes.size(), sample.scopes.size()};
  return end;
}

uint64_t SampleTimes::next(Bytes body) { return (time_us_ += unzigzag(ByteReader(body).varint())) * kNsPerUs; }

std::optional<Sample> SampleDecoder::decode(Bytes body) {
  ByteReader in(body);
  Sample sample;
  time_us_ += unzigzag(in.varint());
  sample.time = time_us_ * kNsPerUs;
  detail::get_field(in, sample.duration_ns);
  detail::get_field(in, sample.thread);
  detail::get_field(in, sample.state);
  detail::get_field(in, sample.end);
  detail::get_field(in, sample.wait);
  detail::get_field(in, sample.shared);
  const uint64_t added = in.varint();
  if (sample.shared > depth_ || added > frames_.size() - sample.shared || added > in.remaining()) return std::nullopt;
  depth_ = sample.shared + added;
  uint64_t caller = sample.shared == 0 ? 0 : frames_[sample.shared - 1];
  for (size_t i = sample.shared; i < depth_; ++i) frames_[i] = caller += unzigzag(in.varint());
  sample.frames = frames_.first(depth_);
  if (!in.at_end()) {
    sample.program_state = in.string();
    if (const uint64_t delay_us = in.varint(); delay_us != 0) sample.delay_ns = (delay_us - 1) * kNsPerUs;
    if (in.varint() != 0) {
      sample.scopes = scopes_;
    } else if (!in.at_end()) {
      sample.scopes = in.bytes();
      if (!sample.scopes.empty()) scopes_ = sample.scopes;
    }
  }
  return in.failed() ? std::nullopt : std::optional(sample);
}

}  // namespace strobo::format
