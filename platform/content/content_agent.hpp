// Keeps a node's content: obtains it, pins it, lends it to workspaces, and holds the rest within a bound.
#pragma once

#include "platform/container/agent.hpp"
#include "platform/content/pins.hpp"
#include "platform/content/transfers.hpp"

namespace souk {

inline constexpr std::uint64_t default_cache_limit = 10ULL << 30;

class ContentAgent final : public Agent {
 public:
  explicit ContentAgent(std::uint64_t cache_limit) : cache_limit_(cache_limit) {}

  void start(Context& context) override;
  void receive(Context& context, const Envelope& envelope) override;
  void settle(Context& context) override;

 private:
  /// An Obtain until it is answered, or a workspace until it is discarded.
  struct Order {
    Address asker;
    std::uint64_t token = 0;
    Shelf shelf{};
    std::optional<Pin> pin;
    /// Content that the order holds, and how much of it is still in transfer.
    std::vector<StockKey> held;
    std::size_t awaited = 0;
    Supply supply;
    std::optional<PrepareWorkspace> workspace;
    Manifest harvest;
    /// While it is being sealed, an order outlives its asker's interest.
    bool is_sealing = false;
    bool is_dropped = false;
  };

  void on(Context& context, const Address& from, const Obtain& request);
  void on(Context& context, const Address& from, const RenewPins& request);
  void on(Context& context, const Address& from, const ReleasePins& request);
  void on(Context& context, const Address& from, PrepareWorkspace request);
  void on(Context& context, const Address& from, HarvestWorkspace request);
  void on(Context& context, const Address& from, const DiscardWorkspace& request);
  void on(Context& context, const Address& from, const OfferContent& offer);
  void on(Context& context, const Address& from, const AskContentUsage& question);

  void on(Context& context, const Stock& stock);
  void on(Context& context, const PiecesStored& stored);
  void on(Context& context, const StockSealed& sealed);
  void on(Context& context, const RemoveStock& removed);
  void on(Context& context, WorkspaceReady ready);
  void on(Context& context, Harvested harvested);

  void gather(Context& context, std::uint64_t number, const std::vector<Sourced>& wanted);
  void take(Context& context, const Transfers::Outcome& outcome);
  void on_gathered(Context& context, std::uint64_t number);
  void seal(Context& context, std::uint64_t number, const std::vector<StockKey>& keys);
  void on_sealed(Context& context, std::uint64_t number, const std::string& problem);
  void drop(Context& context, std::uint64_t number);
  void evict_down_to(Context& context, std::uint64_t limit);

  std::uint64_t cache_limit_;
  Catalogue catalogue_;
  Pins pins_{catalogue_};
  Transfers transfers_;
  std::uint64_t received_ = 0;

  /// Mail waits here until the stockroom has said what it holds.
  std::optional<std::vector<Envelope>> early_mail_ = std::vector<Envelope>();
  std::map<std::uint64_t, Order> orders_;
  std::map<std::pair<AgentId, std::uint64_t>, std::uint64_t> workspaces_;
  std::uint64_t last_order_ = 0;

  /// Orders share a sync: one batch is with the stockroom while the next fills.
  struct SealBatch {
    SealStock stock;
    std::vector<std::uint64_t> orders;
  };
  SealBatch sealing_;
  SealBatch next_seal_;
};

}  // namespace souk
