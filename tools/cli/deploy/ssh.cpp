#include "tools/cli/deploy/ssh.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <optional>

#include "platform/host/kernel_files.hpp"
#include "tools/client/environment.hpp"
#include "tools/client/spawn.hpp"

namespace souk {
namespace {

constexpr std::size_t max_host_bytes = 255;
constexpr std::size_t kept_output_bytes = 16 << 10;
constexpr std::size_t quoted_complaint_bytes = 400;
constexpr int exit_poll_milliseconds = 20;
constexpr int status_of_ssh_failure = 255;

/// The user's options come first, since ssh keeps the first value that it is given for each.
std::vector<std::string> ssh_words(const SshHost& host, const std::string& script) {
  std::vector<std::string> words{"ssh", "-T", "-a", "-x"};
  words.insert(words.end(), host.options.begin(), host.options.end());
  words.insert(words.end(), {"-oBatchMode=yes", "-oConnectTimeout=15", "-oClearAllForwardings=yes",
                             "-oRemoteCommand=none", "--", host.name, fmt::format("sh -c '{}'", script)});
  return words;
}

/// Its wait status, or nothing if it had to be killed. It does not wait for the output's end, since a shared
/// connection's master may keep that open.
std::optional<int> await_ssh(pid_t ssh, const Descriptor& output, Instant deadline, std::string& said) {
  const HostClock clock;
  std::array<char, 4096> buffer{};
  pollfd ready{output.get(), POLLIN, 0};
  std::optional<int> ending;
  while (clock.now() < deadline) {
    if (int status = 0; !ending && waitpid(ssh, &status, WNOHANG) == ssh) ending = status;
    if (poll(&ready, 1, ending ? 0 : exit_poll_milliseconds) <= 0) {
      if (ending) break;
    } else if (const ssize_t count = read(output.get(), buffer.data(), buffer.size()); count > 0) {
      said.append(buffer.data(), static_cast<std::size_t>(count));
      said.erase(0, said.size() - std::min(said.size(), kept_output_bytes));
    } else {
      ready.fd = -1;
    }
  }
  if (ending) return ending;
  kill(ssh, SIGKILL);
  waitpid(ssh, nullptr, 0);
  return std::nullopt;
}

}  // namespace

void require_host_name(const std::string& host) {
  const auto is_plain = [](unsigned char letter) {
    return letter >= 0x80 || std::isalnum(letter) != 0 ||
           std::string_view("._-@:%+/[]").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (!host.empty() && host.size() <= max_host_bytes && !host.starts_with('-') &&
      host.find("@-") == std::string::npos && std::ranges::all_of(host, is_plain))
    return;
  throw Error(Fault::input, fmt::format("'{}' is not a host; give HOST, USER@HOST or ssh://USER@HOST:PORT",
                                        host.substr(0, 80)));
}

std::string SshOutcome::complaint() const {
  if (lines.empty()) return "it printed nothing";
  std::string text = fmt::format("{}", fmt::join(lines.end() - (lines.size() > 1 ? 2 : 1), lines.end(), " "));
  if (text.ends_with('.')) text.pop_back();
  return text.substr(text.size() - std::min(text.size(), quoted_complaint_bytes));
}

SshOutcome SshHost::run(const std::string& script, const Descriptor& input) const {
  // Opened afresh, so that each reader has a position of its own.
  const Descriptor reader(open(fmt::format("/proc/self/fd/{}", input.get()).c_str(), O_RDONLY | O_CLOEXEC));
  if (!reader) throw_errno("cannot open a file in memory");
  // BatchMode does not reach a jump host's ssh.
  Environment environment = own_environment();
  environment["SSH_ASKPASS"] = "/bin/false";
  environment["SSH_ASKPASS_REQUIRE"] = "force";
  auto [output, writer] = make_pipe();
  const pid_t ssh = spawn({"ssh",
                           ssh_words(*this, script),
                           assignments_of(environment),
                           {reader.get(), writer.get(), writer.get()}});
  writer.reset();
  std::string said;
  const std::optional<int> status = await_ssh(ssh, output, deadline, said);
  if (!status) throw Error(Fault::operation, "it took too long; try again, perhaps with a longer --timeout");
  std::erase(said, '\r');
  SshOutcome outcome{*status == 0, split_at(said, "\n")};
  if (WIFEXITED(*status) && WEXITSTATUS(*status) != status_of_ssh_failure) return outcome;
  throw Error(Fault::operation,
              fmt::format("{}; `ssh {} true` must work without a prompt", outcome.complaint(), name));
}

}  // namespace souk
