// What follows a piece of work from thread to thread. Each thread has one for its own work. SIGNAL-SAFE.
#pragma once

#include <strobo/runtime.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>

namespace strobo::recorder {
struct Annotations;
}

// Never freed, but used again. `serial` changes when it is detached, and `source` only once no reader is left.
struct strobo_script {
  std::atomic<uint64_t> serial;
  strobo_script_source source;
  strobo_script* next_free;
};

// Never freed either, since the helper may still look at one that a thread has left.
struct strobo_fiber {
  // The thread that runs the fiber writes these, `serial` last; its handler and the helper read them.
  struct Attachment {
    std::atomic<strobo_script*> script;
    std::atomic<uint64_t> serial;

    // Use the result only while counted in `runtime_readers`.
    const strobo_script_source* source() const {
      const uint64_t wanted = serial.load();
      const strobo_script* attached = script.load();
      return wanted != 0 && attached->serial.load() == wanted ? &attached->source : nullptr;
    }
  };

  strobo::recorder::Annotations* runner;
  strobo_fiber* next_free;
  std::array<Attachment, 8> attachments;
  strobo_scope_stack scopes;

  bool has_scripts() const {
    return attachments[0].serial.load(std::memory_order_relaxed) != 0 &&
           std::ranges::any_of(attachments, &Attachment::source);
  }

  static strobo_fiber& of(strobo_scope_stack& stack) {
    return *reinterpret_cast<strobo_fiber*>(reinterpret_cast<char*>(&stack) - offsetof(strobo_fiber, scopes));
  }
};
