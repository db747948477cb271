// The first process of the emulated machine. It runs the host's commands one at a time, as machine.py describes.
// Started by a test in place of `strobo`, it has the host read a recording.
#include <fcntl.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;
using Texts = std::vector<std::string>;

void check(bool holds, const std::string& what) {
  if (!holds) throw std::system_error(errno, std::generic_category(), what);
}

// Only one process can open the port. The others take it from the first, which has it as this descriptor.
constexpr int kPort = 100;

void open_port() {
  for (const std::string driver : {"/virtio_mmio.ko", "/virtio_console.ko"}) {
    check(syscall(SYS_finit_module, open(driver.c_str(), O_RDONLY | O_CLOEXEC), "", 0) == 0, driver);
  }
  // It appears a moment later.
  while (dup3(open("/dev/vport0p1", O_RDWR | O_CLOEXEC), kPort, O_CLOEXEC) < 0) usleep(1000);
}

class Host {
 public:
  explicit Host(int port) : port_(port) {}

  Texts receive() const {
    Texts texts(receive_size());
    for (std::string& text : texts) {
      text.resize(receive_size());
      receive_bytes(text.data(), text.size());
    }
    return texts;
  }

  void send(const Texts& texts) const {
    std::string all = size_of(texts);
    for (const std::string& text : texts) all += size_of(text) + text;
    for (ssize_t done = 0, size = 0; done < std::ssize(all); done += size) {
      check((size = write(port_, all.data() + done, all.size() - done)) > 0, "writing to the host");
    }
  }

 private:
  static std::string size_of(const auto& items) {
    const uint64_t size = items.size();
    return {reinterpret_cast<const char*>(&size), sizeof size};
  }

  uint64_t receive_size() const {
    uint64_t size = 0;
    receive_bytes(reinterpret_cast<char*>(&size), sizeof size);
    return size;
  }

  void receive_bytes(char* bytes, size_t wanted) const {
    for (ssize_t done = 0, size = 0; std::cmp_less(done, wanted); done += size) {
      check((size = read(port_, bytes + done, wanted - done)) > 0, "reading from the host");
    }
  }

  int port_;
};

void unpack(const Texts& files) {
  for (size_t index = 0; index < files.size(); index += 2) {
    const std::string& path = files[index];
    if (path.ends_with('/')) {
      fs::create_directories(path);
    } else {
      std::ofstream(path) << files[index + 1];
    }
  }
}

std::string content_of(const fs::path& file) {
  std::string content(fs::file_size(file), '\0');
  std::ifstream(file).read(content.data(), std::ssize(content));
  return content;
}

Texts pack(const fs::path& folder) {
  Texts files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    const std::string mode = std::to_string(static_cast<int>(entry.symlink_status().permissions()));
    if (entry.is_directory()) files.insert(files.end(), {entry.path() / "", mode, ""});
    if (entry.is_regular_file()) files.insert(files.end(), {entry.path(), mode, content_of(entry)});
  }
  return files;
}

std::vector<char*> pointers_to(Texts& texts) {
  std::vector<char*> pointers;
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

// As tests/support/running.py does. Returns the status, which is empty after a hang, and the two outputs.
Texts run(const fs::path& folder, Texts arguments, Texts variables, Clock::time_point deadline) {
  std::array<int, 2> out{}, err{};
  check(pipe2(out.data(), O_CLOEXEC) == 0 && pipe2(err.data(), O_CLOEXEC) == 0, "pipe");
  const pid_t child = fork();
  check(child >= 0, "fork");
  if (child == 0) {
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(out[1], STDOUT_FILENO);
    dup2(err[1], STDERR_FILENO);
    if (setsid() > 0 && chdir(folder.c_str()) == 0)
      execvpe(arguments[0].c_str(), pointers_to(arguments).data(), pointers_to(variables).data());
    perror(arguments[0].c_str());
    _exit(127);
  }
  close(out[1]);
  close(err[1]);
  Texts result(3);
  std::array<pollfd, 3> sources{
      {{static_cast<int>(syscall(SYS_pidfd_open, child, 0)), POLLIN}, {out[0], POLLIN}, {err[0], POLLIN}}};
  size_t open_count = sources.size();
  while (open_count > 0 && Clock::now() < deadline) {
    poll(sources.data(), sources.size(), 1000);
    for (size_t index = 0; index < sources.size(); ++index) {
      if (sources[index].revents == 0) continue;
      std::array<char, 4096> bytes;
      const ssize_t size = index == 0 ? 0 : read(sources[index].fd, bytes.data(), bytes.size());
      if (size > 0) {
        result[index].append(bytes.data(), size);
      } else {
        close(std::exchange(sources[index].fd, -1));
        --open_count;
      }
    }
  }
  for (const pollfd& source : sources) close(source.fd);
  kill(-child, SIGKILL);
  int status = 0;
  waitpid(child, &status, 0);
  if (open_count == 0) result[0] = std::to_string(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
  return result;
}

[[noreturn]] void serve() {
  const Host host(kPort);
  for (host.send({});;) {
    const Texts place = host.receive(), arguments = host.receive(), variables = host.receive();
    const fs::path folder = place.at(0);
    fs::create_directories(folder);
    unpack(host.receive());
    host.send(run(folder, arguments, variables, Clock::now() + std::chrono::seconds(std::stoi(place.at(1)))));
    host.send(pack(folder));
    fs::remove_all(folder);
  }
}

int read_on_host(const Texts& arguments) {
  check(flock(open("/init", O_RDONLY), LOCK_EX) == 0, "flock");
  const Host host(static_cast<int>(syscall(SYS_pidfd_getfd, syscall(SYS_pidfd_open, 1, 0), kPort, 0)));
  Texts files;
  for (const std::string& each : arguments) {
    if (fs::is_regular_file(each)) files.insert(files.end(), {each, content_of(each)});
  }
  for (const Texts& message : {Texts(), arguments, files}) host.send(message);
  const Texts outcome = host.receive();
  fwrite(outcome.at(1).data(), 1, outcome.at(1).size(), stdout);
  fputs(outcome.at(2).c_str(), stderr);
  return std::stoi(outcome.at(0));
}

}  // namespace

// Its end stops the machine.
int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape): the message reaches the console.
  if (getpid() != 1) return read_on_host({arguments + 1, arguments + count});
  for (const auto& [type, place] : {std::pair("proc", "/proc"), {"sysfs", "/sys"}, {"devtmpfs", "/dev"}}) {
    check(mount(type, place, type, 0, nullptr) == 0, place);
  }
  check(mkdir("/dev/shm", 0) == 0 && mount("tmpfs", "/dev/shm", "tmpfs", 0, nullptr) == 0, "/dev/shm");
  // The kernel rewrites its own code for the first perf event and after the last, which is slow to emulate.
  perf_event_attr clock{.type = PERF_TYPE_SOFTWARE, .size = sizeof clock, .config = PERF_COUNT_SW_TASK_CLOCK};
  check(syscall(SYS_perf_event_open, &clock, 0, -1, -1, PERF_FLAG_FD_CLOEXEC) >= 0, "perf_event_open");
  open_port();
  const pid_t server = fork();
  if (server == 0) serve();
  while (wait(nullptr) != server) continue;
  return 1;
}
