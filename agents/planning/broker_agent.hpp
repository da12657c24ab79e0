// Shops for all the request agents of one home, so that ten thousand like jobs cost one search and take
// turns. It keeps nothing on disk: after a restart the jobs enlist again.
#pragma once

#include <deque>
#include <memory>

#include "agents/planning/discovery.hpp"
#include "platform/container/agent.hpp"

namespace souk {

struct Unbooked;

class BrokerAgent final : public Agent {
 public:
  /// A grant's lease is the shorter of this and the worker's.
  explicit BrokerAgent(Duration lease) : lease_(lease) {}

  void receive(Context& context, const Envelope& envelope) override;
  void settle(Context& context) override;
  void on_restart_of(Context& context, NodeId node) override;

 private:
  using Token = std::uint64_t;
  /// A job's id, with the lane's number as its child.
  using Lane = AgentId;
  /// A standing order for one kind of task.
  struct Order {
    Pool pool;
    std::size_t jobs = 0;
    /// Set while it is among the few that are being served.
    std::optional<Discovery> discovery;
    bool is_in_line = false;
    Instant served_since;
    Instant last_used;
  };

  void on(Context& context, const Address& from, Enlist terms);
  void on(Context& context, const Address& from, const Demand& demand);
  void on(Context& context, const Address& from, const Withdraw& withdrawal);
  void on(Context& context, const Address& from, const Undeliverable& bounce);
  void on(Context& context, const Address& from, const Offer& offer);
  void on(Context& context, const Address& from, const Unbooked& answer);
  void on(Context& context, const Address& from, const AskResting& question);
  void on(Context& context, const Address& from, const AskSurvey& question);
  void on(Context& context, const Address& from, const Shop& wish);
  void leave(Context& context, const Lane& lane);
  void leave_all(Context& context, const JobId& job);
  void send_survey(Context& context, const Lane& lane);
  void get_in_line(Token token, Order& order);
  void rotate(Context& context);
  bool carry_out(Context& context, const Decisions& decisions) const;

  Duration lease_;
  Occupancies occupancies_;
  std::map<Token, Order> orders_;
  std::map<Lane, Token> token_of_;
  struct OpenJobs {
    std::uint64_t all = 0;
    std::uint64_t with_aims = 0;
  };
  /// By account.
  std::map<std::string, OpenJobs> open_jobs_;
  std::deque<Token> served_;
  std::deque<Token> line_;
  Instant poll_at_;
  Instant plan_at_;
};

}  // namespace souk
