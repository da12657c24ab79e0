#include "tools/cli/event_feed.hpp"

#include <thread>

namespace souk {
namespace {

/// However busy the grid is, a reader costs its node five questions a second.
constexpr Duration time_between_asks = 200ms;
constexpr Duration wait_for_news = 500ms;
constexpr Duration wait_for_answer = 3s;
constexpr int asks_until_unreachable = 2;

}  // namespace

GridEvents EventFeed::next() {
  const HostClock clock;
  std::this_thread::sleep_for(ask_at_ - clock.now());
  ask_at_ = clock.now() + time_between_asks;
  const Envelope question =
      make_envelope(address_at(this_node, kinds::ticker), {}, AskEvents{prefix_, cursor_, wait_for_news});
  for (int asks = 0; asks < asks_until_unreachable; ++asks) {
    if (const std::optional<Envelope> answer = connection_.exchange(question, wait_for_answer)) {
      auto events = open_answer<GridEvents>(*answer);
      cursor_ = events.cursor;
      return events;
    }
  }
  if (const Login* login = connection_.login()) throw login->no_node_answers();
  throw Error(Fault::unreachable, connection_.has_own_node()
                                      ? "the node does not answer; its log may say why"
                                      : "the node has stopped; start it with `souk up`");
}

GridEvents EventFeed::next_in_spite_of_outages() {
  for (bool has_warned = false;;) {
    try {
      return next();
    } catch (const Error& error) {
      const bool may_pass = connection_.login() != nullptr || connection_.has_own_node();
      if (error.fault() != Fault::unreachable || !may_pass) throw;
      if (!std::exchange(has_warned, true)) notice(error.what() + std::string("; waiting"));
    }
  }
}

}  // namespace souk
