#include "session/definitions.h"

#include <gtest/gtest.h>

#include <set>
#include <string>

#include "profile/recording_writer.h"

namespace strobo::session {
namespace {

constexpr int64_t kLater = Definitions::kAfterlife + 1;

class DefinitionsTest : public testing::Test {
 protected:
  template <typename Record>
  void observe(uint32_t process, const Record& record) {
    std::vector<uint8_t> bytes;
    profile::append_record(bytes, record);
    definitions.observe(process, format::RecordReader(bytes).next().value(), 0);
  }

  // The names of the processes and threads that a segment begun at `now` would repeat.
  std::string repeated_at(int64_t now) {
    definitions.expire(now, is_alive);
    std::string names;
    definitions.repeat([&](uint32_t /*process*/, format::Bytes records) {
      format::RecordReader reader(records);
      while (const std::optional<format::RawRecord> record = reader.next()) {
        if (record->kind == format::Thread::kKind) names += format::decode<format::Thread>(record->body)->name;
        if (record->kind == format::Process::kKind) names += format::decode<format::Process>(record->body)->executable;
      }
    });
    return names;
  }

  Definitions definitions;
  std::set<uint32_t> alive{10};
  Definitions::IsAlive is_alive = [this](uint32_t pid) { return alive.contains(pid); };
};

TEST_F(DefinitionsTest, AThreadStaysUnderItsLatestNameUntilWellAfterItsEnd) {
  observe(1, format::Process{.pid = 10, .executable = "P"});
  observe(1, format::ThreadEnd{.key = 2});
  observe(1, format::Thread{.key = 1, .named_at = 9, .name = "new"});
  observe(1, format::Thread{.key = 1, .named_at = 3, .name = "old"});
  observe(1, format::Thread{.key = 2, .name = "+ended"});
  EXPECT_EQ(definitions.threads(), 1);
  EXPECT_EQ(repeated_at(Definitions::kAfterlife), "Pnew+ended");
  EXPECT_EQ(repeated_at(kLater), "Pnew");
}

TEST_F(DefinitionsTest, AProcessThatWasKilledOrReplacedGoesAndAStoppedOneStays) {
  observe(2, format::Process{.pid = 10, .executable = "stopped"});
  observe(1, format::Process{.pid = 10, .executable = "replaced,"});
  observe(3, format::Process{.pid = 11, .executable = ",killed"});
  EXPECT_EQ(repeated_at(0), "replaced,stopped,killed");
  EXPECT_EQ(repeated_at(kLater), "stopped");
}

TEST_F(DefinitionsTest, AProcessHasEndedWhicheverRecordComesFirst) {
  observe(1, format::ProcessEnd{});
  observe(1, format::Process{.pid = 10});
  EXPECT_FALSE(definitions.any_process_lives(is_alive));
  observe(2, format::Process{.pid = 10});
  EXPECT_TRUE(definitions.any_process_lives(is_alive));
  observe(2, format::ProcessEnd{});
  EXPECT_FALSE(definitions.any_process_lives(is_alive));
}

}  // namespace
}  // namespace strobo::session
