#include "remote/follower.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "format/runtimes.h"
#include "profile/block_reader.h"
#include "profile/recording_writer.h"

namespace strobo::remote {
namespace {

using platform::kMillisecond;

constexpr int64_t kReadPeriod = 100 * kMillisecond;

// Only a stream's first blocks follow a file's header.
void for_each_chunk(const std::string& payload, const Follower::Take& take) {
  const std::string file = payload.starts_with(format::kFileMagic) ? payload : profile::recording_header() + payload;
  profile::check_file_header(std::string_view(file).substr(0, format::kFileHeaderSize));
  profile::BlockReader(file).read_chunks(
      [&](const profile::BlockReader::Chunk& chunk) { take(chunk.process, chunk.records); });
}

template <typename Record>
std::optional<Record> first_in(format::Bytes records) {
  const std::optional<format::RawRecord> record = format::RecordReader(records).next();
  return record && record->kind == Record::kKind ? format::decode<Record>(record->body) : std::nullopt;
}

}  // namespace

bool has_overflow(format::Bytes records) {
  return first_in<format::TraceState>(records).value_or(format::TraceState{}).overflowed;
}

Follower::Follower(Folders folders, const Program& root, Settings settings)
    : folders_(std::move(folders)), settings_(std::move(settings)), watch_(folders_), root_(root.socket), seen_{root_} {
  Member& member = members_.emplace_back(Member{root_, root.connect(), Member::Stage::kStreaming, ++last_key_});
  member.connection.call(settings_.request(Action::kStream));
  first_blocks_ = member.connection.call({Action::kRead}).payload;
  for_each_chunk(first_blocks_, [&](uint32_t /*process*/, format::Bytes records) {
    if (first_in<format::Session>(records)) session_record_.assign(records.begin(), records.end());
  });
  const std::optional<format::Session> session = first_in<format::Session>(session_record_);
  if (!session) throw ProtocolError();
  session_ = *session;
  session_.by_library = false;
  session_.joins_late = true;
  last_heard_ = platform::now();
  next_roll_call_ = root_.pid_space == platform::own_pid_space() ? last_heard_ : platform::kNever;
}

bool Follower::is_over() const {
  constexpr int64_t kTimeToExec = 500 * kMillisecond;
  return platform::now() > std::max(last_heard_, last_loss_) + kTimeToExec &&
         std::ranges::all_of(members_, [](const Member& each) { return each.stage == Member::Stage::kAsked; });
}

bool Follower::has_process(uint32_t pid) const {
  return std::ranges::any_of(
      members_, [&](const Member& each) { return each.socket.pid == pid && each.stage != Member::Stage::kAsked; });
}

bool Follower::has_key(uint32_t process) const { return std::ranges::count(members_, process, &Member::key) != 0; }

void Follower::ask(Member& member, const Request& request) {
  member.connection.send(request);
  member.owes_reply = true;
}

void Follower::notice(const std::string& text) {
  constexpr size_t kMostNotices = 20;
  if (notices_.size() == kMostNotices || !notices_.insert(text).second) return;
  profile::append_record(new_notices_, format::Notice{static_cast<uint64_t>(platform::now()), text});
}

void Follower::look_for_members() {
  std::set<platform::ControlSocket> present;
  for (const std::string& folder : folders_) {
    try {
      for (const platform::ControlSocket& socket : platform::list_control_sockets(folder)) present.insert(socket);
    } catch (const std::system_error& error) {
      notice(fmt::format("Child processes may be missing: {}.", error.what()));
    }
  }
  for (const platform::ControlSocket& socket : present) {
    if (socket.pid_space != root_.pid_space || seen_.contains(socket)) continue;
    try {
      if (std::optional<platform::ControlClient> client = platform::ControlClient::connect(socket)) {
        ask(members_.emplace_back(Member{socket, Connection(std::move(*client))}), {Action::kStatus});
      }
    } catch (const std::system_error& error) {
      if (error.code() != std::errc::permission_denied)
        notice(fmt::format("A process may be missing: {}.", error.what()));
    }
  }
  seen_ = std::move(present);
}

// A process is between sockets while it starts or calls `exec`, so it must be absent twice. Looking reads a file for
// each process on the machine, so it grows rarer.
void Follower::look_for_absentees() {
  const int64_t now = platform::now();
  if (now < next_roll_call_) return;
  const int64_t age = now - static_cast<int64_t>(session_.time);
  next_roll_call_ = now + std::clamp(age, 3 * kReadPeriod, 30 * platform::kSecond);
  std::vector<uint32_t> absent = platform::list_descendants(root_.pid);
  std::erase_if(absent, [&](uint32_t pid) { return has_process(pid); });
  if (const auto twice = std::ranges::find_first_of(absent, absentees_); twice != absent.end()) {
    notice(
        fmt::format("Child process {} does not listen, so it is missing, as others may be. It may have changed its "
                    "user, or have been started without Strobo.",
                    *twice));
    next_roll_call_ = platform::kNever;
  }
  absentees_ = std::move(absent);
}

void Follower::read_blocks(Member& member, const std::string& payload, const Take& take) {
  for_each_chunk(payload, [&](uint32_t process, format::Bytes records) {
    if (process != format::kNoProcess) {
      for (const Request& request : modules_.wanted_for(records)) {
        member.connection.send(request);
        ++member.files_awaited;
      }
      take(member.key, records);
      member.has_given = true;
    } else if (const std::optional<format::SessionEnd> end = first_in<format::SessionEnd>(records)) {
      end_ = std::max(end_, end->time);
    }
  });
}

// False once it has no more to give.
bool Follower::handle(Member& member, const Reply& reply, const Take& take) {
  if (reply.action == Action::kOpenModule) {
    modules_.keep(reply);
    --member.files_awaited;
    return !member.has_ended || member.files_awaited != 0;
  }
  if (reply.status != STROBO_OK) throw Refusal(reply.message, reply.status);
  member.has_left = reply.action == Action::kLeaving;
  if (!member.has_left) member.owes_reply = false;
  if (reply.action == Action::kStatus) {
    const auto status = reply.record<format::control::Status>();
    if (!is_or_descends(status, [&](uint32_t pid) { return pid == root_.pid || has_process(pid); })) return false;
    member.stage = Member::Stage::kStarting;
    member.key = ++last_key_;
    ask(member, settings_.request(Action::kStream));
  } else if (reply.action == Action::kStream) {
    if (member.stage == Member::Stage::kStarting) member.stage = Member::Stage::kStreaming;
    if (member.socket.made_at > static_cast<int64_t>(session_.unix_time)) {
      notice(
          "Processes that began during the recording lack their first few milliseconds, and shorter ones are missing.");
    }
  } else {
    read_blocks(member, reply.payload, take);
  }
  last_heard_ = platform::now();
  member.has_ended = reply.action == Action::kEnd;
  return !member.has_ended || member.files_awaited != 0;
}

bool Follower::attend(Member& member, const Take& take) try {
  while (const std::optional<Reply> reply = member.connection.take()) {
    if (!handle(member, *reply, take)) return false;
  }
  if (!member.connection.is_over()) return true;
  if (member.stage == Member::Stage::kStreaming && !member.has_left && member.has_given) {
    notice(
        fmt::format("Process {} was killed or called exec, or this reader stalled for 10 s. Its samples from a tenth "
                    "of a second before that may be missing.",
                    member.socket.pid));
    seen_.erase(member.socket);  // If it is still there, it is asked again.
    last_loss_ = platform::now();
  }
  return false;
} catch (const ProtocolError& error) {
  if (member.stage != Member::Stage::kAsked)
    notice(fmt::format("Process {} is missing: {}", member.socket.pid, error.what()));
  return false;
}

void Follower::attend_all(const Take& take) {
  if (!first_blocks_.empty()) read_blocks(members_.front(), std::exchange(first_blocks_, {}), take);
  members_.remove_if([&](Member& member) { return !attend(member, take); });
  if (!new_notices_.empty()) take(format::kNoProcess, std::exchange(new_notices_, {}));
}

void Follower::follow(int64_t deadline, const Take& take, const std::vector<platform::Handle>& wake_handles) {
  do {
    const bool is_due = platform::now() >= next_round_;
    if (watch_.take_change() || is_due) look_for_members();
    attend_all(take);
    if (!is_due) continue;
    look_for_absentees();
    next_round_ = platform::now() + kReadPeriod;
    for (Member& member : members_) {
      if (member.stage == Member::Stage::kStreaming && !member.owes_reply) ask(member, {Action::kRead});
    }
  } while (!is_over() && wait(std::min(deadline, next_round_), wake_handles) && platform::now() < deadline);
}

// False if it was one of `handles` that woke it.
bool Follower::wait(int64_t deadline, std::vector<platform::Handle> handles) {
  const size_t others = handles.size();
  handles.push_back(watch_.handle());
  for (const Member& member : members_) handles.push_back(member.connection.client().handle());
  return platform::wait_for_input(handles, deadline) >= others;
}

uint64_t Follower::finish(const Take& take) {
  attend_all(take);
  members_.remove_if([](const Member& member) { return member.stage == Member::Stage::kAsked; });
  const int64_t ended_at = members_.empty() ? last_heard_ : platform::now();
  for (Member& member : members_) {
    member.stage = Member::Stage::kEnding;
    member.connection.send({Action::kEnd});
  }
  for (const int64_t deadline = platform::now() + Connection::kPatience; !members_.empty();) {
    wait(deadline, {});
    watch_.take_change();
    attend_all(take);
    if (platform::now() < deadline) continue;
    for (const Member& member : std::exchange(members_, {})) {
      notice(fmt::format("Process {} did not answer at the end, so its last samples are missing.", member.socket.pid));
    }
    attend_all(take);
  }
  return end_ != 0 ? end_ : ended_at;
}

}  // namespace strobo::remote
