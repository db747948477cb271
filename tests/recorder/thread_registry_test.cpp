#include "recorder/thread_registry.h"

#include <gtest/gtest.h>

#include <atomic>
#include <memory>
#include <thread>
#include <vector>

#include "recorder/thread_filter.h"

namespace strobo::recorder {
namespace {

constexpr size_t kFrames = 16;

TEST(ThreadRegistry, FindsThreadsWhoseIdsCollide) {
  const auto registry = std::make_unique<ThreadRegistry>();
  Thread* first = registry->acquire(kFrames);
  Thread* second = registry->acquire(kFrames);
  registry->publish(*first, 5);
  registry->publish(*second, 5 + ThreadRegistry::kMaxThreads);
  EXPECT_EQ(registry->find(5), first);
  EXPECT_EQ(registry->find(5 + ThreadRegistry::kMaxThreads), second);
  registry->release(*first);
  EXPECT_EQ(registry->find(5), nullptr);
  EXPECT_EQ(registry->acquire(kFrames), first);
}

// Each thread lives many lives as a program's threads would, while one consumer plays the helper.
TEST(ThreadRegistry, EachLifeIsServedOnceAndSlotsAreReused) {
  constexpr int kThreads = 4, kLives = 500;
  const auto registry = std::make_unique<ThreadRegistry>();
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (int who = 0; who < kThreads; ++who) {
    threads.emplace_back([&, who] {
      for (int life = 0; life < kLives; ++life) {
        Thread& thread = *registry->acquire(kFrames);
        thread.life.key = who * kLives + life;
        const uint32_t answers = thread.answers.rung();
        registry->publish(thread, static_cast<int>(thread.life.key) + 1);
        registry->post(thread, Thread::kEnlist);
        thread.answers.wait_until([&] { return thread.answers.rung() != answers; });
        thread.life.end.cpu = thread.life.key;
        registry->post(thread, Thread::kEnd);
      }
    });
  }
  std::vector<int> enlisted(kThreads * kLives);
  for (int ended = 0; ended < kThreads * kLives; std::this_thread::yield()) {
    registry->serve_requests([&](Thread& thread, uint32_t requests) {
      EXPECT_EQ(registry->find(static_cast<int>(thread.life.key) + 1), &thread);
      if (requests == Thread::kEnlist) {
        ++enlisted[thread.life.key];
        thread.answers.ring();
      } else {
        EXPECT_EQ(thread.life.end.cpu, thread.life.key);
        registry->release(thread);
        ++ended;
      }
    });
  }
  EXPECT_EQ(enlisted, std::vector(kThreads * kLives, 1));
  EXPECT_LE(registry->slots_used(), 3 * kThreads);
}

TEST(ThreadFilter, TakesPartsOfNamesIdsAndMain) {
  EXPECT_TRUE(filter_selects("", "any", 7, false));
  EXPECT_TRUE(filter_selects("io,REND", "Render 2", 7, false));
  EXPECT_TRUE(filter_selects("7", "worker", 7, false));
  EXPECT_TRUE(filter_selects("Main", "server", 7, true));
  EXPECT_FALSE(filter_selects("main,io,77", "worker", 7, false));
}

}  // namespace
}  // namespace strobo::recorder
