// Where `strobo record` puts chunks: one file, or a new one in a folder every so often.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>

#include "session/code_watch.h"
#include "session/collector.h"
#include "session/session.h"
#include "session/shelf.h"

namespace strobo::session {

// What cannot be written throws std::runtime_error.
class Destination {
 public:
  // It is clear at once whether the output can be written. `listener` and `code_watch` must outlive this.
  Destination(const Options& options, Listener& listener, CodeWatch& code_watch, Definitions::IsAlive is_alive);
  ~Destination();

  // Before any chunk.
  void begin(const format::Session& session);

  void add(uint32_t process, format::Bytes records, int64_t now);
  void notice(std::string_view text, int64_t now);
  void hold(const std::string& path) { part_->collector.hold(path); }

  // Call it only between one pass over the chunks and the next.
  void flush(int64_t now);

  // No file begins from then on.
  void stop_at(int64_t time) { stop_at_ = std::min(stop_at_, time); }

  // After the last chunk, and before the last flush.
  void end(const format::SessionEnd& end);
  Saved close(bool went_wrong);

  const Totals& totals() const { return part_->collector.totals(); }
  const Definitions& definitions() const { return part_->collector.definitions(); }
  bool is_published() const { return has_published_; }
  Progress progress(int64_t elapsed_ns) const;

 private:
  struct Part {
    Part(std::string its_path, const Options& options, const Definitions::IsAlive& is_alive);
    void add(uint32_t process, format::Bytes records, int64_t now);

    std::string path;
    LiveFile file;
    Collector collector;
    uint64_t start = 0;
    // A process gives its totals since it began, and each file must have those of its own time.
    std::map<uint32_t, format::Health> health_before, health;
  };

  std::string first_path();
  int64_t next_rotation() const;
  void rotate(uint64_t instant, int64_t now);
  void shelve(Part& part, int64_t now);
  Saved saved(Part& part, bool went_wrong) const;

  const Options& options_;
  Listener& listener_;
  CodeWatch& code_watch_;
  Definitions::IsAlive is_alive_;
  std::optional<Shelf> shelf_;
  std::vector<uint8_t> session_;  // The record.
  std::unique_ptr<Part> part_;
  std::unique_ptr<Part> earlier_;  // It stays open for the samples that are late.
  std::set<uint32_t> newcomers_;   // Processes that began after it.
  int64_t stop_at_ = platform::kNever;
  bool has_published_ = false;
  bool has_ended_ = false;
};

}  // namespace strobo::session
