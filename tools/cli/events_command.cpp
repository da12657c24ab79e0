// The command that subscribes to the grid's events with the account's key, from any host.
#include <fmt/format.h>
#include <sys/stat.h>

#include "platform/net/topic.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/event_feed.hpp"

namespace souk {
namespace {

/// Stands in for a node's ticker, before a topic on a client's host.
class EventRelay final : private Mailbox {
 public:
  EventRelay(EventFeed& feed, const std::string& endpoint)
      : feed_(feed), topic_(endpoint, {}, poller_, *this) {}

  [[noreturn]] void run() {
    for (;;) {
      poller_.wait(subscriptions_ > 0 ? HostClock().now() : never);
      if (subscriptions_ == 0) continue;
      for (const GridEvent& event : feed_.next_in_spite_of_outages().events)
        topic_.handle(make_envelope({}, {}, Publish{event.topic, event.payload}));
    }
  }

 private:
  void post(Envelope envelope) override {
    const auto change = unpack<SubscriptionsChanged>(envelope.body);
    subscriptions_ = change.subscriptions;
    if (change.joined) feed_.rewind();
  }

  EventFeed& feed_;
  Poller poller_;
  Topic topic_;
  std::uint64_t subscriptions_ = 0;
};

[[noreturn]] void relay_events(EventFeed& feed, const std::string& path) {
  namespace fs = std::filesystem;
  // ZeroMQ deletes whatever has the name that it binds.
  if (const fs::file_status status = fs::symlink_status(path); fs::exists(status) && !fs::is_socket(status))
    throw Error(Fault::input,
                fmt::format("--socket: {} exists, and is no socket; choose another path", path));
  const std::string endpoint = "ipc://" + fs::absolute(path).string();
  umask(077);
  std::optional<EventRelay> relay;
  try {
    relay.emplace(feed, endpoint);
  } catch (const std::exception& error) {
    throw Error(Fault::input,
                fmt::format("cannot make the socket {}: {}; choose another path", path, error.what()));
  }
  print(endpoint + '\n');
  relay->run();
}

int events(const Arguments& arguments) {
  const std::string prefix = arguments.operands.empty() ? "" : arguments.operands.front();
  const auto could_match = [&](std::string_view root) {
    return root.starts_with(prefix) || prefix.starts_with(root);
  };
  if (!could_match("price/") && !could_match("node/") && !could_match("agent/"))
    throw Error(Fault::input,
                fmt::format("topics begin with price/, node/ or agent/, not '{}'", prefix.substr(0, 80)));
  Connection connection(directory_of(arguments));
  EventFeed feed(connection, prefix);
  if (const auto path = arguments.value("socket")) relay_events(feed, *path);
  for (;;) {
    for (const GridEvent& event : feed.next_in_spite_of_outages().events) {
      Json line{{"topic", event.topic}};
      line.update(fields_of(event));
      print(dump(line) + '\n');
    }
  }
}

}  // namespace

Command events_command() {
  return {.name = "events",
          .summary = "Print prices, nodes' states and agents' moves as they change, as lines of JSON",
          .operands = Operands::at_most_one,
          .operand_name = "TOPIC",
          .options = {{"socket", "PATH", "Publish them on a ZeroMQ socket there, and print its endpoint"},
                      {"json", "", ""}},
          .footer =
              "TOPIC is the start of price/CLUSTER/NODE, node/CLUSTER/NODE or agent/CLUSTER/NODE.\n\n"
              "Example:\n  souk events node/eu/",
          .run = events};
}

}  // namespace souk
