// Room for the agent's larger frames, when the program calls it from a fiber or a stack that is nearly full.
// SIGNAL-SAFE.
#pragma once

namespace strobo::agent {

void call_with_room(void (*function)(void*), void* argument);

// `work` must not run any of the program's code.
template <typename Work>
void with_room(Work work) {
  call_with_room([](void* self) { (*static_cast<Work*>(self))(); }, &work);
}

}  // namespace strobo::agent
