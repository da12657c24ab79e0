// The agents of one job that are on this node, and which of them need looking at.
#pragma once

#include <deque>

#include "agents/protocol/guest_protocol.hpp"
#include "platform/container/context.hpp"

namespace souk {

inline constexpr std::size_t max_agents_of_task = 1000;
/// With this many here, no further task starts; with twice as many, no clone is made.
inline constexpr std::size_t max_lodgers = 10'000;

/// Names one stay of an agent on this node, so that late news about an earlier one is told apart.
struct Ticket {
  GuestName name;
  std::uint64_t stay = 0;
  auto operator<=>(const Ticket&) const = default;
};

struct Lodger : Traveller {
  Ticket ticket;
  Instant confirmed_at;
  Instant wake_at = never;
  Instant resend_at = never;
  Duration resend_gap{};
  bool is_queued = false;
  bool is_in_turn = false;
  /// It was in a batch that went wrong, so its next turn must show whether it was to blame.
  bool goes_alone = false;
  bool is_seeking_node = false;
  std::optional<double> bid;
  Instant bid_until;

  /// Its next turn has the event before any other.
  void tell_first(GuestEvent event) { mail.events.insert(mail.events.begin(), std::move(event)); }
  void fail(const std::string& why) {
    result.exit_code = 1;
    result.tails.err = why + '\n';
    end(Ending::exited, why);
  }
  void end(Ending ending, std::string detail) {
    has_ended = true;
    result.ending = ending;
    result.detail = std::move(detail);
  }
};

class Lodgers {
 public:
  std::map<GuestName, Lodger>& all() { return all_; }
  Lodger* find(const GuestName& name) {
    const auto found = all_.find(name);
    return found == all_.end() ? nullptr : &found->second;
  }
  Lodger* find(const Ticket& ticket) {
    Lodger* lodger = find(ticket.name);
    return lodger != nullptr && lodger->ticket == ticket ? lodger : nullptr;
  }
  Lodger& add(Traveller traveller) {
    const Ticket ticket{traveller.place.name, ++stays_};
    touched_.push_back(ticket);
    return all_[ticket.name] = {std::move(traveller), ticket};
  }

  void touch(const Lodger& lodger) { touched_.push_back(lodger.ticket); }
  void touch_at(Instant time, const Lodger& lodger) { alarms_.emplace(time, lodger.ticket); }
  void touch_all() {
    for (const auto& [name, lodger] : all_) touch(lodger);
  }
  std::vector<Ticket> take_touched(Instant now) {
    for (; next_alarm() <= now; alarms_.erase(alarms_.begin())) touched_.push_back(alarms_.begin()->second);
    return std::exchange(touched_, {});
  }
  Instant next_alarm() const { return alarms_.empty() ? never : alarms_.begin()->first; }
  void clear_alarm(Instant time, const Lodger& lodger) { alarms_.erase({time, lodger.ticket}); }

 private:
  std::map<GuestName, Lodger> all_;
  std::vector<Ticket> touched_;
  std::set<std::pair<Instant, Ticket>> alarms_;
  std::uint64_t stays_ = 0;
};

}  // namespace souk
