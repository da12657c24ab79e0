// The agent that owns one job. It lives at the job's home, and moves with its records when that node drains.
#pragma once

#include "agents/protocol/history_protocol.hpp"
#include "agents/request/dispatcher.hpp"
#include "agents/request/enquiries.hpp"
#include "agents/request/relocation.hpp"
#include "agents/request/report_intake.hpp"
#include "agents/request/revival.hpp"
#include "platform/container/agent.hpp"

namespace souk {

class RequestAgent final : public Agent {
 public:
  /// A job from disk, or from another node.
  explicit RequestAgent(JobState state) : state_(std::move(state)) {}
  /// A new job. `submitter` is told once it is on disk.
  RequestAgent(Submit submission, const Address& submitter)
      : spec_(std::move(submission.spec)), newborn_(Newborn{std::move(submission.lines), submitter}) {}

  void start(Context& context) override;
  void receive(Context& context, const Envelope& envelope) override;
  void settle(Context& context) override;
  void on_restart_of(Context& context, NodeId node) override {
    if (!revival_.holds_back()) leases_.on_restart_of(context, node);
  }
  Archive state() const override { return archive(state_); }
  bool is_dormant() const override {
    return state_.finished && enquiries_.is_idle() && relocation_.is_idle() && !revival_.holds_back();
  }
  std::string remark() const override { return state_.name; }

 private:
  struct Newborn {
    Bytes lines;
    Address submitter;
  };

  void begin(Context& context, const Newborn& newborn);
  void resume(Context& context);
  void take_up_grants(Context& context);
  void enlist(Context& context);
  void receive_while_held_back(Context& context, const Envelope& envelope);
  void on(Context& context, const Address& from, const Struck& notice);
  void on(Context& context, const Address& from, const Predictions& answer);
  void on(Context& context, const Address& from, const Committed& committed);
  void on(Context& context, const Address& from, const FilesExported& answer);
  void on(Context& context, const Address& from, const Cancel& order);
  void on(Context& context, const Address& from, Retry order);
  void on(Context& context, const Address& from, const Rebid& order);
  void on(Context& context, const Address& from, const Forget& order);
  void send_status(Context& context, const Address& to) const;
  void work(Context& context);
  void finish(Context& context);

  JobState state_;
  JobSpec spec_;
  TaskTable table_{state_, spec_};
  Postings postings_{state_};
  Purse purse_{state_, spec_};
  Bidder bidder_{state_, spec_, postings_, purse_};
  Leases leases_{state_, spec_, table_, postings_, bidder_};
  ReportIntake reports_{state_, table_, postings_, leases_, purse_};
  Dispatcher dispatcher_{state_, spec_, table_, postings_, leases_};
  Revival revival_;
  Enquiries enquiries_{state_, spec_, revival_};
  Relocation relocation_{state_, spec_};
  std::optional<Newborn> newborn_;
  /// Grants read the lines from the store.
  bool lines_are_stored_ = true;
};

}  // namespace souk
