// What a program does with a caller's bytes, short of starting a profiler.
#include <cstdlib>

#include "library/control_request.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace format = strobo::format;
  namespace library = strobo::library;
  namespace control = format::control;
  const control::Message message = control::read_message({data, size}, 0);
  if (message.size > control::kHeaderSize + control::kLongestRecord) std::abort();
  if (message.fault == control::Message::Fault::kNone && message.size > size) std::abort();
  // The second spares the fuzzer the header.
  for (const format::Bytes record : {message.record, format::Bytes(data, std::min(size, control::kLongestRecord))}) {
    control::decode_whole<control::Reply>(record);
    control::decode_whole<control::Status>(record);
    const std::optional<control::Request> request = control::decode_whole<control::Request>(record);
    library::Options options;
    library::Profiler::Run run{};
    strobo_error error{};
    if (!request || library::read_start(*request, options, run, library::Error(&error)) != STROBO_OK) continue;
    if (options.settings.interval_ns < strobo::recorder::Settings::kShortestInterval || options.ring_file[0] != '\0' ||
        options.ring_bytes > library::Ring::kLargest || run.mode > format::Mode::kTrace || run.stream_room <= 0)
      std::abort();
  }
  return 0;
}
