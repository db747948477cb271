#include "library/gather.h"

#include <algorithm>
#include <cerrno>

#include "library/crew.h"
#include "library/ring.h"

namespace strobo::library {
namespace {

// Short of what a reader refuses.
constexpr size_t kLargestResult = size_t{1900} << 20;
constexpr size_t kMostProcessesInStream = 4096;

// One stream. No byte past its recording's end is read.
struct Child {
  enum class Part : uint8_t { kFileHeader, kBlockHeader, kBlock };

  Part part = Part::kFileHeader;
  format::BlockHeader header;
  Array<uint8_t> bytes;  // Of this part.
  size_t wanted = format::kFileHeaderSize;
  Array<uint32_t> keys;  // In pairs: a process's in the stream, and in the result.
  bool has_session = false;
};

class Gather {
 public:
  Gather(const strobo_gather_request& request, Blocks own, const Options& options)
      : result_(std::move(own)),
        deadline_(platform::now() + request.timeout_ns),
        mode_(options.settings.mode),
        clock_(options.settings.clock),
        is_private_(options.is_private()),
        outcome_(make<Outcome>(request.done, request.context)) {
    platform::make_absolute(request.path, path_);
    streams_.append({request.descriptors, request.descriptor_count});
    // For plain numbers, libc++ would call its library.
    std::ranges::sort(streams_, [](intptr_t one, intptr_t other) { return one < other; });
  }
  Gather(const Gather&) = delete;
  Gather& operator=(const Gather&) = delete;
  ~Gather() { unmake(outcome_); }

  bool is_ready() const { return outcome_ != nullptr && !streams_.failed(); }
  std::span<intptr_t> streams() const { return streams_.span(); }

  void run(Crew& crew, bool has_descriptors) {
    if (has_descriptors) {
      read_streams();
    } else {
      fail(STROBO_SYSTEM, "The system would not copy the children's descriptors.");
    }
    result_.add_record(format::kNoProcess, format::SessionEnd{.time = static_cast<uint64_t>(platform::now())});
    const int failure = result_.failed() ? ENOMEM : platform::replace_file(path_.data(), result_.finish().span());
    if (failure != 0) outcome_->status = Error(&outcome_->error).system(failure, "write ", path_.data());
    crew.call_back(*std::exchange(outcome_, nullptr));
  }

 private:
  void read_streams() {
    std::array<Child, platform::kMaxStreams> children;
    size_t open = streams_.size();
    for (size_t index = 0;
         open != 0 && (index = platform::wait_for_stream(streams(), index + 1, deadline_)) < streams_.size();) {
      if (read(streams_[index], children[index])) continue;
      platform::close_descriptor(std::exchange(streams_[index], platform::kNoDescriptor));
      --open;
    }
    for (const platform::Descriptor stream : streams_) {
      if (stream != platform::kNoDescriptor) platform::close_descriptor(stream);
    }
    if (open != 0)
      fail(STROBO_TIMEOUT, "The time limit passed with ", open, " of ", streams_.size(),
           " children's recordings unfinished.");
  }

  // These return whether more is wanted from the child.
  bool read(platform::Descriptor stream, Child& child) {
    const size_t had = child.bytes.size();
    uint8_t* room = child.bytes.grow(child.wanted - had);
    if (room == nullptr) return fail(STROBO_SYSTEM, "There is not enough memory for a child's recording.");
    child.bytes.shrink_to(had + platform::read_some(stream, {room, child.wanted - had}));
    if (child.bytes.size() == had) return fail(STROBO_TIMEOUT, "A child's recording was cut short.");
    if (child.bytes.size() < child.wanted) return true;
    const bool goes_on = child.part == Child::Part::kBlock ? take_block(child) : take_header(child);
    child.bytes.clear();
    return goes_on;
  }

  bool take_header(Child& child) {
    if (child.part == Child::Part::kFileHeader) {
      if (!std::ranges::equal(child.bytes, format::file_header())) return refuse("is not one of this version");
      return expect_block(child);
    }
    const std::optional<format::BlockHeader> header = format::parse_block_header(child.bytes.span());
    if (!header || header->stored_size > format::kMaxBlockSize) return refuse("is damaged");
    if (header->codec != format::Codec::kRaw) return refuse("was not saved by the library");
    if (result_.size() + header->stored_size > kLargestResult)
      return fail(STROBO_LIMIT, "The recordings pass 1,900 MiB together.");
    child.header = *header;
    child.part = Child::Part::kBlock;
    child.wanted = header->stored_size;
    return child.wanted != 0 || expect_block(child);
  }

  static bool expect_block(Child& child) {
    child.part = Child::Part::kBlockHeader;
    child.wanted = format::kBlockHeaderSize;
    return true;
  }

  bool take_block(Child& child) {
    if (format::checksum(child.bytes.span()) != child.header.checksum) return refuse("is damaged");
    bool goes_on = true;
    const bool is_sound = for_each_chunk(child.bytes.span(), [&](uint32_t process, format::Bytes records) {
      goes_on = goes_on &&
                (process == format::kNoProcess ? take_session(child, records) : take_chunk(child, process, records));
    });
    return is_sound ? goes_on && expect_block(child) : refuse("is damaged");
  }

  // The result has one Session, whose mode and privacy must be true of all that is in it.
  bool take_session(Child& child, format::Bytes records) {
    format::RecordReader reader(records);
    while (const std::optional<format::RawRecord> record = reader.next()) {
      if (record->kind == format::RecordKind::kSessionEnd) return false;
      if (record->kind == format::RecordKind::kNotice) result_.add_chunk(format::kNoProcess, record->whole);
      if (record->kind != format::RecordKind::kSession) continue;
      const format::Session session = format::decode<format::Session>(record->body).value_or(format::Session{});
      bool is_private = false;
      for (std::string_view rest = session.features; !rest.empty();)
        is_private |= platform::take_until(rest, ',') == "privacy";
      if (is_private_ && !is_private) return refuse("was made without privacy");
      if (!format::can_be_summed(mode_, session.mode) || clock_ != session.clock)
        return refuse("was made in another mode");
      child.has_session = true;
    }
    return true;
  }

  bool take_chunk(Child& child, uint32_t process, format::Bytes records) {
    if (!child.has_session) return refuse("was not saved by the library");
    size_t pair = 0;
    while (pair < child.keys.size() && child.keys[pair] != process) pair += 2;
    if (pair == child.keys.size()) child.keys.append(std::array{process, ++last_key_});
    if (child.keys.failed() || pair / 2 == kMostProcessesInStream) return refuse("has too many processes");
    result_.add_chunk(child.keys[pair + 1], records);
    return true;
  }

  bool refuse(std::string_view why) {
    return fail(STROBO_INVALID, "A child's recording ", why, ", so the rest of it is left out.");
  }

  // The callback gets the first failure, and the file gets them all.
  template <typename... Parts>
  bool fail(strobo_status status, const Parts&... parts) {
    strobo_error cause{};
    Error(&cause).fail(status, parts...);
    result_.add_record(format::kNoProcess, format::Notice{static_cast<uint64_t>(platform::now()), cause.message});
    if (outcome_->status == STROBO_OK) outcome_->status = Error(&outcome_->error).fail(status, cause.message);
    return false;
  }

  Blocks result_;
  int64_t deadline_;
  format::Mode mode_;
  format::TraceClock clock_;
  bool is_private_;
  Outcome* outcome_;
  Array<platform::Descriptor> streams_;
  uint32_t last_key_ = kOwnProcess;
  std::array<char, 2 * platform::kMaxPathSize> path_{};
};

}  // namespace

strobo_status check_gather(const strobo_gather_request& request, Error error) {
  if (const strobo_status status = error.check_path(request.path)) return status;
  if (request.timeout_ns <= 0 || request.timeout_ns > kLongestWait) {
    return error.invalid("The time limit must be above 0, and at most a year.");
  }
  if (request.descriptor_count > platform::kMaxStreams)
    return error.fail(STROBO_LIMIT, "A gather takes at most 1,024 children.");
  if (request.descriptor_count != 0 && request.descriptors == nullptr)
    return error.invalid("The descriptors are NULL.");
  const std::span descriptors(request.descriptors, request.descriptor_count);
  for (const intptr_t descriptor : descriptors) {
    if (!platform::is_open(descriptor)) return error.invalid("One of the descriptors is not open.");
    if (std::ranges::count(descriptors, descriptor) > 1) return error.invalid("One of the descriptors is given twice.");
  }
  return STROBO_OK;
}

strobo_status start_gather(const strobo_gather_request& request, Blocks own, const Options& options, Error error) {
  const auto work = [](void* self, Crew& crew, bool has_descriptors) {
    static_cast<Gather*>(self)->run(crew, has_descriptors);
    unmake(static_cast<Gather*>(self));
  };
  auto* gather = make<Gather>(request, std::move(own), options);
  const bool is_ready = gather != nullptr && gather->is_ready();
  if (is_ready && Crews().start("strobo:gather", work, gather, gather->streams())) return STROBO_OK;
  unmake(gather);
  return is_ready ? error.no_thread() : error.no_memory();
}

}  // namespace strobo::library
