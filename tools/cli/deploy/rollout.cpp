#include "tools/cli/deploy/rollout.hpp"

#include <fmt/format.h>
#include <sys/utsname.h>

#include <sstream>

#include "agents/protocol/kinds.hpp"
#include "agents/protocol/node_protocol.hpp"
#include "platform/core/version.hpp"
#include "tools/daemon/background.hpp"

namespace souk {
namespace {

constexpr std::string_view missing_marker = "souk-deploy-missing ";
constexpr Duration greeting_timeout = 1s;
constexpr Duration greeting_patience = 30s;

/// Hands the order to this build's copy, or else to a `souk` of this release that someone installed.
std::string obeying_script(const std::string& copy) {
  return fmt::format(
      R"sh(use() {{ [ "$("$1" --version 2>/dev/null </dev/null)" = "souk {0}" ] && exec "$1" deploy --here; }}; )sh"
      R"sh(use "$HOME/{1}/{2}/bin/souk"; )sh"
      R"sh(for own in "$(command -v souk)" "$HOME/.local/bin/souk"; do )sh"
      R"sh(case $(readlink -f "$own") in */{1}/*) ;; *) use "$own" ;; esac; done; )sh"
      R"sh(echo; echo "{3}$(uname -sm)")sh",
      release_version, copies_folder, copy, missing_marker);
}

/// The copy gets its name only once it is whole and has run. Hosts that share a home may race to that.
std::string unpacking_script(const std::string& copy) {
  return fmt::format(R"sh(set -e; mkdir -p "$HOME/{0}"; cd "$HOME/{0}"; new=$(mktemp -d .new-XXXXXX); )sh"
                     R"sh(tidy() {{ rm -rf "$new"; }}; trap tidy EXIT; trap "exit 1" HUP PIPE TERM; )sh"
                     R"sh(tar -xozf - -C "$new"; chmod 755 "$new"; "$new/bin/souk" --version >/dev/null; )sh"
                     R"sh(mv -T "$new" {1} 2>/dev/null || {1}/bin/souk --version >/dev/null)sh",
                     copies_folder, copy);
}

std::optional<std::string> text_after(std::string_view marker, const SshOutcome& outcome) {
  for (const std::string& line : outcome.lines) {
    if (line.starts_with(marker)) return line.substr(marker.size());
  }
  return std::nullopt;
}

void await_greeting(Connection& connection, NodeId node) {
  const HostClock clock;
  const Envelope question = make_envelope(address_at(node, kinds::resource), {}, Inquiry{});
  for (const Instant deadline = clock.now() + greeting_patience; clock.now() < deadline;) {
    if (connection.exchange(question, greeting_timeout)) return;
  }
  throw Error(
      Fault::operation,
      "its node runs but does not answer the grid; check the firewalls, and node.log in its state directory");
}

}  // namespace

Rollout::Rollout(StateDirectory directory, HostOrder order)
    : directory_(std::move(directory)), order_(std::move(order)) {
  if (!directory_.was_set_up())
    throw Error(Fault::unreachable,
                "there is no grid to join; start one with `souk up --listen 0.0.0.0:7700`");
  Connection connection(directory_);
  if (!connection.is_admin()) {
    throw Error(
        Fault::operation,
        fmt::format("only an administrator may add nodes, and account {} is not one", connection.account()));
  }
  order_.sender = connection.entrance();
  if (connection.roster().find(order_.sender)->contact.endpoints.empty()) {
    throw Error(Fault::input,
                "other hosts cannot reach this node; `souk down`, then `souk up --listen 0.0.0.0:7700`");
  }
}

std::string Rollout::deploy_to(const SshHost& host) {
  Connection connection(directory_);
  HostOrder order = order_;
  order.invitation =
      format_invitation(make_invitation(connection, {.valid_for = host.deadline - HostClock().now()}));
  for (const auto& [node, member] : connection.roster().members())
    (member.removed ? order.removed : order.members).push_back(node);
  const Descriptor input = file_in_memory(pack(order));

  SshOutcome outcome = host.run(obeying_script(program_.name()), input);
  const std::optional<std::string> system = text_after(missing_marker, outcome);
  if (system) {
    copy_program_to(host, *system);
    outcome = host.run(obeying_script(program_.name()), input);
  }
  if (const auto reason = text_after(failure_marker, outcome)) throw Error(Fault::operation, *reason);
  std::istringstream report(text_after(node_marker, outcome).value_or(""));
  std::uint64_t id = 0;
  std::string deed;
  if (!std::getline(report >> id >> std::ws, deed)) {
    throw Error(
        Fault::operation,
        fmt::format("souk did not run there: {}; check that the account has a shell", outcome.complaint()));
  }
  await_greeting(connection, NodeId{id});
  return fmt::format("node {} {}{}", connection.name_of(NodeId{id}), deed,
                     system ? " (souk was copied there)" : "");
}

void Rollout::copy_program_to(const SshHost& host, const std::string& system) {
  utsname own{};
  uname(&own);
  const std::string remedy = fmt::format("install Souk {} there", release_version);
  if (system != fmt::format("{} {}", own.sysname, own.machine)) {
    throw Error(Fault::operation, fmt::format("it runs {}, and this souk is for {} {}; {}", system,
                                              own.sysname, own.machine, remedy));
  }
  const SshOutcome outcome = host.run(unpacking_script(program_.name()), program_.archive());
  if (!outcome.has_succeeded)
    throw Error(Fault::operation,
                fmt::format("cannot copy souk there: {}; mend that, or {}", outcome.complaint(), remedy));
}

}  // namespace souk
