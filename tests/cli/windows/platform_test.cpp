// The parts of src/platform that only the commands use.
#include <gtest/gtest.h>
#include <winsock2.h>

#include "platform/private_file.h"
#include "platform/tcp_callers.h"
#include "support/files.h"
#include "support/wait.h"

namespace strobo::test {
namespace {

using platform::PrivateFile;

TEST(Path, ReadsAndWritesUtf8) {
  const std::string text = "a\u00e9\u65e5\U0001F525z";
  EXPECT_EQ(std::filesystem::path(text).native(), L"a\u00e9\u65e5\U0001F525z");
  EXPECT_EQ(std::filesystem::path(text).string(), text);
}

size_t count_files(const TempDir& folder) {
  return std::distance(std::filesystem::directory_iterator(folder.path()), {});
}

TEST(PrivateFile, CanBeReadButNotTakenOverWhileItIsWritten) {
  const TempDir folder;
  const std::string path = folder / "\u65e5.strobo";
  PrivateFile file = PrivateFile::create_beside(path);
  file.append("one\n");
  file.rename_to(path);
  file.append("two\n");
  EXPECT_EQ(read_file(path), "one\ntwo\n");
  EXPECT_TRUE(file.is_at(path));
  EXPECT_THROW(PrivateFile::check_replaceable(path), std::runtime_error);
}

// As a ring does.
TEST(PrivateFile, TakesThePlaceOfOneThatIsStillOpen) {
  const TempDir folder;
  const std::string path = folder / "ring";
  {
    PrivateFile old = PrivateFile::create_beside(path);
    old.append("old, kept");
    old.rename_to(path);
    PrivateFile next = PrivateFile::create_beside(path);
    next.append_from(old, 5);
    next.rename_to(path);
    EXPECT_FALSE(old.is_at(path));
    const PrivateFile never_named = PrivateFile::create_beside(path);
  }
  EXPECT_EQ(read_file(path), "kept");
  EXPECT_EQ(count_files(folder), 1U);
  EXPECT_NO_THROW(PrivateFile::check_replaceable(path));
}

int port_of(SOCKET socket) {
  sockaddr_in address{};
  int size = sizeof address;
  getsockname(socket, reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin_port);
}

TEST(TcpCaller, IsKnownUntilItHangsUp) {
  WSADATA unused{};
  ASSERT_EQ(WSAStartup(MAKEWORD(2, 2), &unused), 0);
  sockaddr_in address{.sin_family = AF_INET};
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  const SOCKET server = socket(AF_INET, SOCK_STREAM, 0);
  const SOCKET caller = socket(AF_INET, SOCK_STREAM, 0);
  ASSERT_EQ(bind(server, reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
  ASSERT_EQ(listen(server, 1), 0);
  const int own_port = port_of(server);
  address.sin_port = htons(own_port);
  ASSERT_EQ(connect(caller, reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
  const SOCKET taken = accept(server, nullptr, nullptr);
  const int its_port = port_of(caller);

  const bool was_own = platform::is_own_tcp_caller(its_port, own_port);
  EXPECT_FALSE(platform::has_tcp_caller_hung_up(its_port, own_port));
  closesocket(caller);
  EXPECT_TRUE(wait_until([&] { return platform::has_tcp_caller_hung_up(its_port, own_port); }));
  EXPECT_FALSE(platform::is_own_tcp_caller(its_port, own_port));
  closesocket(taken);
  closesocket(server);
  if (!was_own && GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "wine_get_version") != nullptr)
    GTEST_SKIP() << "the hang-up was seen, but Wine does not say whose a socket is";
  EXPECT_TRUE(was_own);
}

}  // namespace
}  // namespace strobo::test
