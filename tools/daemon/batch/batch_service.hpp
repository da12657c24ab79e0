// Carries out a gateway's orders to its batch system, off the event loop.
#pragma once

#include "platform/core/errand_thread.hpp"
#include "platform/membership/roster.hpp"
#include "tools/daemon/node_options.hpp"

namespace souk {

class BatchService final : public Service {
 public:
  /// The process must be in the node's state directory. Throws Error.
  BatchService(NodeOptions options, Member gateway, Poller& poller, Mailbox& mailbox);
  BatchService(const BatchService&) = delete;
  BatchService& operator=(const BatchService&) = delete;
  ~BatchService() override { is_closing_ = true; }

  void handle(const Envelope& envelope) override;
  /// Blocks. For a node whose agents have stopped.
  void cancel_all();

 private:
  template <class Order, class Answer>
  void serve(const Envelope& envelope, void (BatchService::*work)(const Order&, Answer&));
  void submit(const SubmitPilot& order, PilotSubmitted& answer);
  void tend(const TendPilots& order, PilotsTended& answer);
  void survey(const SurveyBatch& order, BatchSurveyed& answer);

  /// Nothing for a job or a file that is not a pilot's of this gateway.
  std::optional<std::uint64_t> number_in(std::string_view name) const;
  std::string obituary(std::uint64_t number, const std::string& remark) const;
  void clear_away_files(const std::set<std::uint64_t>& kept) const;

  NodeOptions options_;
  Member gateway_;
  /// A pilot's job is named by this and its number, so none is lost track of, even by a crash.
  std::string prefix_;
  Mailbox& mailbox_;
  std::atomic<bool> is_closing_ = false;
  std::unique_ptr<BatchSystem> system_;
  ErrandThread thread_;
};

}  // namespace souk
