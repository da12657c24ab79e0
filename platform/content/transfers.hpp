// Draws content from other nodes: one transfer for each, the smallest first, from one holder after another.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "platform/container/context.hpp"
#include "platform/content/stock_protocol.hpp"
#include "platform/content/transfer_window.hpp"

namespace souk {

class Transfers {
 public:
  static constexpr Duration silence_limit = 10s;

  struct Outcome {
    std::set<std::uint64_t> waiters;
    bool completed = false;
    Shortfall shortfall;
    std::string problem;
    std::map<NodeId, Inflow> inflows;
  };

  /// `length` bytes are here already. The waiter is named in exactly one outcome, unless it withdraws.
  void want(Context& context, const StockKey& key, std::uint64_t length, const std::vector<NodeId>& holders,
            std::uint64_t waiter);
  void withdraw(const StockKey& key, std::uint64_t waiter);
  /// It has come some other way.
  void complete(const StockKey& key);
  void on(Context& context, const PiecesStored& stored);

  /// Asks for more, and again, as is due.
  void step(Context& context);
  std::vector<Outcome> take_outcomes() { return std::exchange(outcomes_, {}); }

 private:
  struct Transfer {
    /// The first is being drawn from.
    std::deque<NodeId> holders;
    std::uint64_t length = 0;
    std::uint64_t asked = 0;
    bool was_damaged = false;
    Outcome outcome;
  };

  struct Request {
    Instant sent;
    std::uint64_t weight = 0;
  };

  struct Source {
    std::set<StockKey> keys;
    /// Those with more to ask for.
    std::set<StockKey> unasked;
    std::map<std::uint64_t, Request> requests;
    std::uint64_t in_flight = 0;
    TransferWindow window;
    Instant last_heard;
  };

  void assign(Context& context, const StockKey& key);
  void try_next_holder(Context& context, const StockKey& key);
  void unassign(const StockKey& key, const Transfer& transfer);
  void finish(const StockKey& key);
  /// Says whether what is on its way must be asked for again.
  bool take(Context& context, const PiecesStored& stored, const PieceReceipt& receipt, bool is_awaited);
  void start_over(Source& source);
  void ask(Context& context, NodeId node, Source& source);
  void give_up_on(Context& context, NodeId node);

  std::map<StockKey, Transfer> transfers_;
  std::map<NodeId, Source> sources_;
  std::vector<Outcome> outcomes_;
  /// Starts at random, so that an answer from before a restart matches no request after it.
  std::uint64_t last_number_ = 0;
};

}  // namespace souk
