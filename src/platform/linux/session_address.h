// How a process finds the host's memory: "PID:DESCRIPTOR:NAME:SECRET". SIGNAL-SAFE.
//
// The host's user opens /proc/PID/fd/DESCRIPTOR. A process that has since changed its user, or sees another /proc,
// sends SECRET to the abstract socket NAME and gets the descriptor back. The memory ends in NAME, in case the pid has
// been reused. Nothing is in the file system, so nothing is left behind.
//
// A limit on the size of files also binds such memory. The host then uses a System V segment, which only its own user
// can reach: "segment:ID:NAME:SECRET".
#pragma once

#include <sys/socket.h>
#include <sys/un.h>
#include <cstddef>
#include <string_view>

#include "platform/text_buffer.h"

namespace strobo::platform {

constexpr size_t kSessionNameRoom = 64;
constexpr std::string_view kSegmentWord = "segment";

struct SessionSocketAddress {
  explicit SessionSocketAddress(std::string_view name)
      : size(offsetof(sockaddr_un, sun_path) + 1 +
             TextBuffer(std::span(address.sun_path).subspan(1)).add("strobo-").add(name).view().size()) {}

  sockaddr_un address{.sun_family = AF_UNIX};
  socklen_t size;
};

// One byte and one descriptor, for sendmsg or recvmsg.
class DescriptorMessage {
 public:
  DescriptorMessage() = default;
  DescriptorMessage(const DescriptorMessage&) = delete;
  DescriptorMessage& operator=(const DescriptorMessage&) = delete;

  msghdr* header() { return &header_; }
  int& descriptor() { return control_.descriptor; }

 private:
  // The layout of a cmsghdr with one number after it.
  struct Control {
    size_t length = CMSG_LEN(sizeof(int));
    int level = SOL_SOCKET;
    int type = SCM_RIGHTS;
    int descriptor = -1;
  };

  char byte_ = 0;
  iovec data_{&byte_, 1};
  Control control_;
  msghdr header_{.msg_iov = &data_, .msg_iovlen = 1, .msg_control = &control_, .msg_controllen = sizeof control_};
};

}  // namespace strobo::platform
