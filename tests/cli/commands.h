#pragma once

#include <gmock/gmock.h>

#include "profile/recording_maker.h"
#include "support/files.h"
#include "support/strobo.h"

namespace strobo::test {

// Runs commands on the recording at `path`.
class Commands : public testing::Test {
 protected:
  void SetUp() override { write_file(path, demo_recording(folder / "app.c")); }

  Outcome strobo(const std::string& command, std::vector<std::string> options = {}) const {
    options.insert(options.begin(), command);
    options.push_back(path);
    return run_strobo(options);
  }

  std::string output(const std::string& command, const std::vector<std::string>& options = {}) const {
    const Outcome outcome = strobo(command, options);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out;
  }

  TempDir folder;
  std::string path = folder / "d\u00e9mo 1.strobo";
};

}  // namespace strobo::test
