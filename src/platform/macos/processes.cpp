// What the commands ask and do about processes and their descriptors.
#include <fcntl.h>
#include <sys/proc.h>

#include <algorithm>

#include "platform/clock.h"
#include "platform/launch.h"
#include "platform/macos/control_folder.h"
#include "platform/posix/host.h"
#include "platform/tcp_callers.h"

namespace strobo::platform {
namespace {

// `ask` takes memory and its size, and returns how much it has filled; or with none, how much it needs.
template <typename Item, typename Ask>
std::vector<Item> list_by(Ask ask) {
  constexpr size_t kSpare = 64;
  std::vector<Item> items(std::max(ask(nullptr, 0), 0) / sizeof(Item) + kSpare);
  items.resize(std::max(ask(items.data(), static_cast<int>(items.size() * sizeof(Item))), 0) / sizeof(Item));
  return items;
}

std::vector<pid_t> list_processes(uint32_t kind, uint32_t detail) {
  return list_by<pid_t>([&](void* memory, int size) { return proc_listpids(kind, detail, memory, size); });
}

// The state of the process's end of a TCP connection, if it has that.
std::optional<int> tcp_state_in(pid_t pid, int local_port, int remote_port) {
  const auto ask = [&](void* memory, int size) { return proc_pidinfo(pid, PROC_PIDLISTFDS, 0, memory, size); };
  for (const proc_fdinfo& file : list_by<proc_fdinfo>(ask)) {
    socket_fdinfo socket{};
    if (file.proc_fdtype != PROX_FDTYPE_SOCKET ||
        proc_pidfdinfo(pid, file.proc_fd, PROC_PIDFDSOCKETINFO, &socket, sizeof socket) != sizeof socket ||
        socket.psi.soi_kind != SOCKINFO_TCP) {
      continue;
    }
    const tcp_sockinfo& tcp = socket.psi.soi_proto.pri_tcp;
    if (ntohs(static_cast<uint16_t>(tcp.tcpsi_ini.insi_lport)) == local_port &&
        ntohs(static_cast<uint16_t>(tcp.tcpsi_ini.insi_fport)) == remote_port) {
      return tcp.tcpsi_state;
    }
  }
  return std::nullopt;
}

}  // namespace

bool process_is_alive(uint32_t pid) {
  const std::optional<proc_bsdshortinfo> process = describe_process(pid);
  return process && process->pbsi_status != SZOMB;
}

std::multimap<uint32_t, uint32_t> children_by_parent() {
  std::multimap<uint32_t, uint32_t> children;
  for (const pid_t pid : list_processes(PROC_ALL_PIDS, 0)) {
    if (const auto process = pid != 0 ? describe_process(pid) : std::nullopt) children.emplace(process->pbsi_ppid, pid);
  }
  return children;
}

// Each answer is of the first region at or above the address.
std::string mapped_file(uint32_t pid, const std::string& name) {
  proc_regionwithpathinfo region{};
  for (uint64_t address = 0;
       proc_pidinfo(static_cast<int>(pid), PROC_PIDREGIONPATHINFO, address, &region, sizeof region) == sizeof region &&
       region.prp_prinfo.pri_address + region.prp_prinfo.pri_size > address;
       address = region.prp_prinfo.pri_address + region.prp_prinfo.pri_size) {
    if (std::string_view(region.prp_vip.vip_path).ends_with('/' + name)) return region.prp_vip.vip_path;
  }
  return "";
}

std::string working_folder(uint32_t pid) {
  proc_vnodepathinfo folders{};
  proc_pidinfo(static_cast<int>(pid), PROC_PIDVNODEPATHINFO, 0, &folders, sizeof folders);
  return folders.pvi_cdir.vip_path;
}

// Only root can look at root's sockets.
bool is_own_tcp_caller(int its_port, int own_port) {
  return std::ranges::any_of(list_processes(PROC_UID_ONLY, geteuid()),
                             [&](pid_t pid) { return tcp_state_in(pid, its_port, own_port) == TSI_S_ESTABLISHED; });
}

bool has_tcp_caller_hung_up(int its_port, int own_port) {
  return tcp_state_in(getpid(), own_port, its_port) != TSI_S_ESTABLISHED;
}

// No other thread starts a program meanwhile.
int open_pipe(std::array<int, 2>& ends) {
  if (pipe(ends.data()) != 0) return -1;
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  return 0;
}

// The limit on its size is enough here.
void forbid_core_dump() {}

void poll_until(std::span<pollfd> waits, int64_t deadline) {
  const int64_t left = std::clamp<int64_t>(deadline - now(), 0, int64_t{INT32_MAX} * kMillisecond);
  poll(waits.data(), waits.size(), static_cast<int>((left + kMillisecond - 1) / kMillisecond));
}

// To open that path copies the descriptor, so it must be one for reading.
int open_to_hold(const std::string& path) { return open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC); }
std::string path_of_descriptor(int file) { return "/dev/fd/" + std::to_string(file); }

}  // namespace strobo::platform
