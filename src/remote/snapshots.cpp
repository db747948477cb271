#include "remote/snapshots.h"

#include "symbols/generated_code.h"

namespace strobo::remote {

profile::Recording Snapshots::read(std::string& bytes, const HeldFiles& files) {
  const symbols::Options options{.symbol_dirs = symbol_dirs_, .held_files = paths_of(files)};
  profile::Recording recording = profile::parse_recording(bytes);
  if (const std::string code = symbols::find_generated_code(recording, {}, options); !code.empty()) {
    recording = profile::parse_recording(bytes += code);
  }
  const std::scoped_lock lock(mutex_);
  namer_.add_names(recording, options);
  return recording;
}

}  // namespace strobo::remote
