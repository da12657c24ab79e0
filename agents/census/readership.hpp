// Those who read a node's events: SUB sockets on its host, which are its owner's, and callers of any account.
#pragma once

#include <deque>
#include <map>

#include "agents/census/noticeboard.hpp"
#include "agents/protocol/event_protocol.hpp"
#include "platform/container/context.hpp"

namespace souk {

class Readership {
 public:
  using Fields = std::vector<std::pair<std::string, PlainValue>>;

  /// The node that an event is about.
  struct Subject {
    std::string name;
    std::string cluster;
  };

  void set_subscribed(bool is_subscribed) { is_subscribed_ = is_subscribed; }
  void on(Context& context, const Address& from, AskEvents question);
  /// Answers the callers that have news or have waited enough.
  void settle(Context& context);
  bool is_empty(Instant now) const { return !is_subscribed_ && now >= called_until_; }
  /// For when nobody reads any more, and so what is known will go stale.
  void forget_events();

  /// How the node is now, in place of the last event of that sort.
  void state(Context& context, const std::string& sort, const Subject& node, Fields fields);
  void retract(const std::string& sort, const Subject& node) { board_.unpin(sort + '/' + node.name); }
  void forget(const Subject& node);
  void mention(Context& context, const std::string& sort, const Subject& node, Fields fields);
  /// Only readers of `account` are told `job`.
  void mention_move(Context& context, const Subject& node, Fields fields, const std::string& job,
                    const std::string& account);

 private:
  struct Notice {
    GridEvent event;
    std::string account;
    /// If there is one, readers of that account get this in place of the event's payload.
    Bytes private_payload;
  };
  struct HeldCall {
    Address caller;
    AskEvents question;
    Instant until;
  };

  std::string stamp(const Context& context, const std::string& sort, const Subject& node, Fields& fields);
  void publish(Context& context, const Notice& notice) const;
  GridEvents events_for(const Context& context, const HeldCall& call) const;
  bool try_to_answer(Context& context, HeldCall& call) const;

  bool is_subscribed_ = false;
  Instant called_until_;
  std::deque<HeldCall> calls_;
  /// Drawn when a caller first needs it.
  std::uint64_t run_ = 0;
  Noticeboard<Notice> board_;
  std::map<std::string, std::uint64_t> counts_by_topic_;
};

}  // namespace souk
