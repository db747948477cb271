// Streams from a program and its descendants, those that begin meanwhile included, as the chunks of one recording.
#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <set>
#include <string>
#include <vector>

#include "remote/module_files.h"
#include "remote/programs.h"

namespace strobo::remote {

// Whether a chunk says that a trace has run out of room.
bool has_overflow(format::Bytes records);

class Follower {
 public:
  using Take = std::function<void(uint32_t process, format::Bytes records)>;

  // Throws std::runtime_error if the program itself will not stream. What goes wrong later becomes a Notice.
  Follower(Folders folders, const Program& root, Settings settings);

  const format::Session& session() const { return session_; }

  // Takes what comes until `deadline`, or until one of `wake_handles` has input.
  void follow(int64_t deadline, const Take& take, const std::vector<platform::Handle>& wake_handles = {});

  // Ends the streams, and takes the rest. Returns when the recording ends.
  uint64_t finish(const Take& take);

  void leave() { members_.clear(); }  // Without the rest.

  int64_t reached() const { return last_heard_; }  // About where what has been taken ends.
  bool is_over() const;                            // No process is left.
  bool has_process(uint32_t pid) const;
  bool has_key(uint32_t process) const;  // As `take` gets it.
  const HeldFiles& files() const { return modules_.files(); }

 private:
  struct Member {
    enum class Stage : uint8_t { kAsked, kStarting, kStreaming, kEnding };

    platform::ControlSocket socket;
    Connection connection;
    Stage stage = Stage::kAsked;
    uint32_t key = 0;
    bool owes_reply = false;
    uint32_t files_awaited = 0;
    bool has_given = false;
    bool has_ended = false;
    bool has_left = false;  // The last that it sent was its goodbye.
  };

  void look_for_members();
  void look_for_absentees();
  void attend_all(const Take& take);
  bool attend(Member& member, const Take& take);
  bool handle(Member& member, const Reply& reply, const Take& take);
  void read_blocks(Member& member, const std::string& payload, const Take& take);
  void ask(Member& member, const Request& request);
  void notice(const std::string& text);
  bool wait(int64_t deadline, std::vector<platform::Handle> handles);

  Folders folders_;
  Settings settings_;
  platform::FolderWatch watch_;
  platform::ControlSocket root_;
  std::string first_blocks_;  // The root's, until they are taken.
  std::vector<uint8_t> session_record_;
  format::Session session_;  // It points into that.
  std::list<Member> members_;
  std::set<platform::ControlSocket> seen_;
  ModuleFiles modules_;
  std::set<std::string> notices_;
  std::vector<uint8_t> new_notices_;
  uint32_t last_key_ = 0;
  int64_t next_round_ = 0;
  int64_t last_heard_ = 0;
  int64_t last_loss_ = 0;
  std::vector<uint32_t> absentees_;  // At the last look.
  int64_t next_roll_call_ = 0;
  uint64_t end_ = 0;
};

}  // namespace strobo::remote
