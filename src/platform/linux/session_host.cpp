#include "platform/session_host.h"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/stat.h>

#include <array>
#include <deque>
#include <random>

#include "platform/linux/session_address.h"
#include "platform/posix/descriptor.h"

namespace strobo::platform {
namespace {

constexpr const char* kNoMemory = "cannot make the memory that is shared with the command";

std::string random_word() {
  std::random_device source;
  std::array<char, 33> word{};
  TextBuffer text(word);
  for (int part = 0; part < 4; ++part) text.add(source(), 16);
  return word.data();
}

bool file_may_hold(size_t size) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur >= size;
}

void* mapped_or_throw(void* memory) {
  or_throw(memory == MAP_FAILED ? -1 : 0, kNoMemory);
  return memory;
}

}  // namespace

struct SessionHost::State {
  void watch(const Descriptor& socket) const {
    epoll_event event{.events = EPOLLIN};
    epoll_ctl(events.get(), EPOLL_CTL_ADD, socket.get(), &event);
  }

  // Whether the caller has been dealt with.
  bool answer(const Descriptor& caller) const {
    std::array<char, 128> said{};
    const ssize_t size = recv(caller.get(), said.data(), said.size(), MSG_DONTWAIT);
    if (size < 0) return errno != EAGAIN;
    if (std::string_view(said.data(), size) == secret) {
      DescriptorMessage reply;
      reply.descriptor() = file.get();
      sendmsg(caller.get(), reply.header(), MSG_DONTWAIT | MSG_NOSIGNAL);
    }
    return true;
  }

  void* memory = nullptr;
  std::string address;
  std::string secret = random_word();
  Descriptor file, listener;
  Descriptor events{epoll_create1(EPOLL_CLOEXEC)};
  std::deque<Descriptor> callers;
};

SessionHost::SessionHost(size_t size) : state_(std::make_unique<State>()) {
  const size_t whole_size = size + kSessionNameRoom;
  const std::string name = random_word();
  if (file_may_hold(whole_size)) {
    state_->file = Descriptor(or_throw(memfd_create("strobo", MFD_CLOEXEC | MFD_ALLOW_SEALING), kNoMemory));
    const int file = state_->file.get();
    or_throw(ftruncate(file, static_cast<off_t>(whole_size)), kNoMemory);
    or_throw(fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL), kNoMemory);
    state_->memory = mapped_or_throw(mmap(nullptr, whole_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
    state_->address = std::to_string(getpid()) + ":" + std::to_string(file);
    // Where sockets are forbidden, only processes that change their user are lost.
    Descriptor listener(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    const SessionSocketAddress place(name);
    if (bind(listener.get(), reinterpret_cast<const sockaddr*>(&place.address), place.size) == 0 &&
        listen(listener.get(), SOMAXCONN) == 0) {
      state_->watch(listener);
      state_->listener = std::move(listener);
    }
  } else {
    const int segment = or_throw(shmget(IPC_PRIVATE, whole_size, S_IRUSR | S_IWUSR | SHM_NORESERVE), kNoMemory);
    void* memory = shmat(segment, nullptr, 0);
    shmctl(segment, IPC_RMID, nullptr);  // It goes with its last user, and can be attached until then.
    state_->memory = mapped_or_throw(memory);
    state_->address = std::string(kSegmentWord) + ":" + std::to_string(segment);
  }
  name.copy(static_cast<char*>(state_->memory) + size, name.size());
  state_->address += ":" + name + ":" + state_->secret;
}

SessionHost::~SessionHost() = default;

void* SessionHost::memory() const { return state_->memory; }
const std::string& SessionHost::address() const { return state_->address; }
Handle SessionHost::wake_handle() const { return state_->events.get(); }

// Anyone can connect, so silent callers are let go and one turn takes only so many.
void SessionHost::serve() {
  constexpr size_t kMostCallers = 64;
  std::deque<Descriptor>& callers = state_->callers;
  std::erase_if(callers, [&](const Descriptor& caller) { return state_->answer(caller); });
  for (size_t turn = 0; turn < kMostCallers; ++turn) {
    Descriptor caller(accept4(state_->listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!caller.is_open()) return;
    if (state_->answer(caller)) continue;
    if (callers.size() == kMostCallers) callers.pop_front();
    state_->watch(caller);
    callers.push_back(std::move(caller));
  }
}

}  // namespace strobo::platform
