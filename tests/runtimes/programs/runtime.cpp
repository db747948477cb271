// Plays a runtime, in one way for each argument, and saves its own profile.
#include <array>
#include <cstring>
#include <string>
#include <thread>

#include "machine_code.h"
#include "subject.h"

using namespace machine_code;  // NOLINT(google-build-using-namespace): each processor has the same names.

KEPT void spin() { work_ms(40); }

KEPT void sleeper() { nap(100); }

namespace {

strobo_function define(const std::string& name) {
  return strobo_function_define(strobo_text_of(name.c_str()), strobo_text_of("app.script"), 1);
}

void* const memory = map_pages(4096);
strobo_code present = STROBO_CODE_DEFAULTS;

int unwind(void* /*context*/, const strobo_view* view, strobo_registers* registers) {
  if (registers->pc - reinterpret_cast<uint64_t>(memory) - kFirstInFrame > kLastInFrame - kFirstInFrame) return 0;
  registers->sp += kFixedFrameSize + 8;
  return view->read(registers->sp - 8, &registers->pc, sizeof registers->pc);
}

void generate(const std::string& name, strobo_unwinding unwinding) {
  const std::string_view bytes = unwinding == STROBO_UNWIND_FRAME_POINTER ? kWithFramePointer : kWithFixedFrame;
  strobo_code_removed(memory, 4096);
  std::memcpy(memory, bytes.data(), bytes.size());
  __builtin___clear_cache(static_cast<char*>(memory), static_cast<char*>(memory) + bytes.size());
  present = {sizeof present, memory,          bytes.size(),   define(name),   nullptr, 0,
             unwinding,      kFixedFrameSize, kTables.data(), kTables.size(), unwind,  nullptr};
  check(strobo_code_created(&present, &error));
}

}  // namespace

KEPT void run_generated(void (*callee)()) { reinterpret_cast<void (*)(void (*)())>(memory)(callee); }

namespace {

void unwind_each_way() {
  strobo_profiler* profiler = started(make_profiler(nullptr));
  for (const auto& [name, unwinding] :
       {std::pair("by_pointer", STROBO_UNWIND_FRAME_POINTER), std::pair("by_size", STROBO_UNWIND_FRAME_SIZE),
        std::pair("by_tables", STROBO_UNWIND_TABLES), std::pair("by_callback", STROBO_UNWIND_CALLBACK)}) {
    generate(name, unwinding);
    run_generated(spin);
    run_generated(sleeper);
  }
  stop_and_save(profiler);
}

// The code is older than the profiler and than all that is left in its ring, and the runtime ends before the save.
void outlast() {
  generate("early", STROBO_UNWIND_FRAME_POINTER);
  strobo_runtime_hooks hooks = STROBO_RUNTIME_DEFAULTS;
  hooks.started = [](void*, strobo_mode mode) {
    std::printf("started %d\n", mode);
    check(strobo_code_created(&present, &error));
  };
  hooks.stopped = [](void*, strobo_mode mode) { std::printf("stopped %d\n", mode); };
  strobo_runtime* runtime = nullptr;
  check(strobo_runtime_register(&hooks, &runtime, &error));
  strobo_profiler* profiler = make_profiler(nullptr, 256 << 10);
  std::thread(started, profiler).join();
  run_generated(spin);
  for (strobo_profiler_info info{sizeof info}; info.ring_generation < 2;
       strobo_profiler_get_info(profiler, &info, &error)) {
    for (int i = 0; i < 500; ++i) strobo_marker(strobo_text_of("some marker with a long name"), nullptr);
    nap(1);
  }
  run_generated(spin);
  generate("late", STROBO_UNWIND_FRAME_SIZE);
  run_generated(sleeper);
  strobo_code_removed(memory, 4096);
  unmap_pages(memory, 4096);
  strobo_runtime_unregister(runtime);
  stop_and_save(profiler);
}

struct Task {
  std::string name;
  strobo_fiber* fiber = strobo_fiber_create();
  Coroutine coroutine{};
};

Task* entering = nullptr;

void run_task() {
  Task& task = *entering;
  strobo_script_frame frame{define(task.name + "_script"), 7, &frame};
  const strobo_shadow_stack shadow{&frame, 1};
  const strobo_script_source source{sizeof source, &shadow};
  strobo_script* script = nullptr;
  check(strobo_script_attach(&source, &script, &error));
  strobo_scope tag, label;
  strobo_tag_begin(&tag, strobo_text_of("task"), strobo_text_of(task.name.c_str()));
  strobo_label_begin(&label, strobo_text_of((task.name + "_label").c_str()), {}, {});
  spin();
  task.coroutine.yield();
  spin();
  strobo_scope_end(&label);
  strobo_scope_end(&tag);
  strobo_script_detach(script);
}

void resume(Task& task) {
  entering = &task;
  strobo_fiber_switch(task.fiber);
  task.coroutine.resume();
  strobo_fiber_switch(nullptr);
}

// Each task begins on the main thread and ends on another.
void switch_fibers() {
  strobo_profiler* profiler = started(make_profiler(nullptr));
  std::array<Task, 2> tasks{Task{"red"}, Task{"blue"}};
  for (Task& task : tasks) {
    task.coroutine.begin(run_task);
    resume(task);
    spin();
  }
  std::thread([&] {
    check(strobo_thread_register("second", &error));
    for (Task& task : tasks) resume(task);
  }).join();
  for (const Task& task : tasks) strobo_fiber_destroy(task.fiber);
  stop_and_save(profiler);
}

}  // namespace

int main(int /*words*/, char** word) {
  const std::string_view what = word[1];
  if (what == "unwind") unwind_each_way();
  if (what == "outlast") outlast();
  if (what == "fibers") switch_fibers();
  if (what == "no-source") check(strobo_profiler_start_trace(make_profiler(nullptr), nullptr, &error));
}
