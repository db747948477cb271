// What the programs here need of Windows.
#pragma once

#include <array>
#include <cstdlib>
#include <cstring>

#include "support/windows/work.h"

UNTRACED inline void nap(long ms) { Sleep(ms); }
[[gnu::always_inline]] UNTRACED inline void work_ms(int64_t ms) { strobo::test::work_for(ms * 1'000'000); }

UNTRACED inline void* map_pages(size_t size) {
  return VirtualAlloc(nullptr, size, MEM_COMMIT | MEM_RESERVE, PAGE_EXECUTE_READWRITE);
}
UNTRACED inline void unmap_pages(void* start, size_t /*size*/) { VirtualFree(start, 0, MEM_RELEASE); }

UNTRACED inline intptr_t create_file(const char* path) {
  return strobo::platform::number_of(
      CreateFileA(path, GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ, nullptr, OPEN_ALWAYS, 0, nullptr));
}

// Opens it, writes seven bytes, syncs, reads five, and asks after a file that is absent.
[[gnu::always_inline]] inline bool exercise_file(const char* path) {
  const strobo::platform::OwnedHandle file(strobo::platform::handle_of(create_file(path)));
  std::array<char, 10> bytes{};
  DWORD size = 0;
  return WriteFile(file.get(), "1234567", 7, &size, nullptr) != 0 && FlushFileBuffers(file.get()) != 0 &&
         SetFilePointer(file.get(), 2, nullptr, FILE_BEGIN) == 2 &&
         ReadFile(file.get(), bytes.data(), bytes.size(), &size, nullptr) != 0 &&
         GetFileAttributesW(L"absent") == INVALID_FILE_ATTRIBUTES && GetLastError() == ERROR_FILE_NOT_FOUND;
}

[[gnu::always_inline]] inline bool exercise_pipe() {
  HANDLE reader = nullptr, writer = nullptr;
  char byte = 0;
  DWORD size = 0;
  return CreatePipe(&reader, &writer, nullptr, 0) != 0 && WriteFile(writer, &byte, 1, &size, nullptr) != 0 &&
         ReadFile(reader, &byte, 1, &size, nullptr) != 0;
}

// A stack of its own, which any thread can resume.
class Coroutine {
 public:
  void begin(void (*function)()) {
    function_ = function;
    fiber_ = CreateFiber(0, run, this);
  }
  void resume() {
    scheduler_ = IsThreadAFiber() != 0 ? GetCurrentFiber() : ConvertThreadToFiber(nullptr);
    SwitchToFiber(fiber_);
  }
  void yield() { SwitchToFiber(scheduler_); }

 private:
  static void WINAPI run(void* self) {
    static_cast<Coroutine*>(self)->function_();
    static_cast<Coroutine*>(self)->yield();
  }

  void (*function_)() = nullptr;
  void *fiber_ = nullptr, *scheduler_ = nullptr;
};
