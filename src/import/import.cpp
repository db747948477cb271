#include "import/import.h"

#include <rapidjson/encodedstream.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/stringbuffer.h>
#include <zlib.h>

#include <algorithm>
#include <memory>

#include "format/block.h"
#include "import/readers.h"
#include "profile/recording_file.h"

namespace strobo::imports {
namespace {

bool is_gzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b"); }

// A file may be several members, one after another.
std::string gunzip(std::string_view bytes) {
  constexpr int kWithGzipHeader = 16;
  constexpr size_t kStep = 256 << 10;
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data())),
                  .avail_in = static_cast<uInt>(bytes.size())};
  if (inflateInit2(&stream, MAX_WBITS + kWithGzipHeader) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> ender(&stream, inflateEnd);
  const uint64_t most =
      std::min(profile::kMaxFileSize, profile::kFreeExpansion + profile::kMaxExpansion * bytes.size());
  std::string plain;
  for (;;) {
    if (plain.size() >= most) throw profile::LimitError("the file expands to over 200 times its size, or to 2 GiB");
    plain.resize(plain.size() + kStep);
    stream.next_out = reinterpret_cast<Bytef*>(&plain[plain.size() - kStep]);
    stream.avail_out = kStep;
    const int result = inflate(&stream, Z_NO_FLUSH);
    plain.resize(plain.size() - stream.avail_out);
    if (result == Z_STREAM_END &&
        bytes.find_first_not_of('\0', bytes.size() - stream.avail_in) == std::string_view::npos)
      return plain;
    if (result == Z_BUF_ERROR) throw std::runtime_error("the gzip data was cut short");
    if (result != Z_OK && (result != Z_STREAM_END || inflateReset(&stream) != Z_OK)) {
      throw std::runtime_error("the gzip data is damaged");
    }
  }
}

// As Windows PowerShell saves what is redirected to a file.
std::string from_utf16(std::string_view bytes) {
  rapidjson::MemoryStream memory(bytes.data(), bytes.size());  // NOLINT(bugprone-suspicious-stringview-data-usage)
  rapidjson::AutoUTFInputStream<unsigned, rapidjson::MemoryStream> in(memory);
  rapidjson::StringBuffer out;
  while (in.Peek() != 0) {
    if (!rapidjson::Transcoder<rapidjson::AutoUTF<unsigned>, rapidjson::UTF8<>>::Transcode(in, out)) break;
  }
  if (in.Peek() != 0 || memory.Tell() < bytes.size() || bytes.size() % 2 != 0)
    throw unknown_format("it is not valid UTF-16");
  return {out.GetString(), out.GetSize()};
}

profile::Recording parse_plain(std::string_view bytes) {
  if (format::kFileMagic.starts_with(bytes.substr(0, format::kFileMagic.size())))
    return profile::parse_recording(bytes);

  profile::Recording recording;
  recording.has_times = false;
  recording.session.mode = format::Mode::kCpu;
  recording.end.emplace();
  recording.file = {.bytes = bytes.size(), .has_names = true};
  for (profile::MetricInfo& metric : recording.metrics) metric.present = false;
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) {
    read_folded(from_utf16(bytes), recording);
  } else if (bytes.find('\0') == std::string_view::npos) {  // A pprof profile has one, for its empty string.
    read_folded(bytes, recording);
  } else {
    read_pprof(bytes, recording);
  }
  return recording;
}

}  // namespace

profile::Recording parse_any(std::string_view bytes) {
  return is_gzip(bytes) ? parse_plain(gunzip(bytes)) : parse_plain(bytes);
}

profile::Recording read_any(const std::string& path) {
  const auto check_start = [](std::string_view start) {
    if (start.starts_with(std::string_view("\0\0", 2))) throw unknown_format();
  };
  profile::Recording recording;
  profile::naming_file(path, [&] { recording = parse_any(profile::read_bytes(path, check_start)); });
  return recording;
}

}  // namespace strobo::imports
