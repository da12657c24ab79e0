// The agent that owns one job. It lives at the job's home, and moves with its records when that node drains.
#pragma once

#include "agents/protocol/history_protocol.hpp"
#include "agents/request/booking_claims.hpp"
#include "agents/request/dispatcher.hpp"
#include "agents/request/enquiries.hpp"
#include "agents/request/flow.hpp"
#include "agents/request/patron.hpp"
#include "agents/request/predecessors.hpp"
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
      : spec_(std::move(submission.spec)),
        newborn_(Newborn{std::move(submission.lines), std::move(submission.workflow),
                         std::move(submission.inputs), submitter}) {}

  void start(Context& context) override;
  void receive(Context& context, const Envelope& envelope) override;
  void settle(Context& context) override;
  void on_restart_of(Context& context, NodeId node) override {
    if (!revival_.holds_back()) leases_.on_restart_of(context, node);
  }
  Archive state() const override { return archive(state_); }
  bool is_dormant() const override {
    return state_.finished && files_.is_idle() && enquiries_.is_idle() && relocation_.is_idle() &&
           !revival_.holds_back();
  }
  std::string remark() const override { return state_.name; }

 private:
  struct Newborn {
    Bytes lines;
    std::optional<Workflow> workflow;
    Manifest inputs;
    Address submitter;
  };

  void begin(Context& context, Newborn newborn);
  void acknowledge(Context& context);
  void ask_for_predictions(Context& context) const;
  void testify(Context& context) const;
  std::string objection_to_retry(const Retry& order) const;
  void place_tasks(Context& context);
  void resume(Context& context);
  void take_up_grants(Context& context);
  void enlist(Context& context);
  void receive_while_held_back(Context& context, const Envelope& envelope);
  void on(Context& context, const Address& from, const Struck& notice);
  void on(Context& context, const Address& from, const Predictions& answer);
  void on(Context& context, const Address& from, const Committed& committed);
  void on(Context& context, const Address& from, const ListOutputs& question);
  void on(Context& context, const Address& from, const Cancel& order);
  void on(Context& context, const Address& from, Retry order);
  void on(Context& context, const Address& from, const Rebid& order);
  void on(Context& context, const Address& from, const Forget& order);
  void send_status(Context& context, const Address& to) const;
  void work(Context& context);
  void finish(Context& context);

  JobState state_;
  JobSpec spec_;
  Steps steps_{spec_};
  JobFiles files_{state_, steps_};
  TaskTable table_{state_, steps_, files_};
  Postings postings_{state_};
  Purse purse_{state_, spec_};
  Bidder bidder_{state_, spec_, postings_, purse_};
  Leases leases_{state_, steps_, table_, postings_, bidder_};
  ReportIntake reports_{state_, table_, postings_, leases_, purse_};
  Dispatcher dispatcher_{state_, steps_, files_, table_, postings_, leases_};
  Patron patron_{state_, steps_, postings_, purse_, bidder_};
  BookingClaims claims_{state_, steps_, files_, postings_};
  Revival revival_;
  Enquiries enquiries_{state_, steps_, revival_};
  Relocation relocation_{state_, spec_, steps_, files_};
  Predecessors predecessors_{state_, spec_};
  /// For a workflow, from when its records are on disk and its run times predicted.
  std::unique_ptr<Flow> flow_;
  std::vector<Prediction> predictions_;
  /// Until it has been told that the job and its inputs are on disk.
  std::optional<Address> submitter_;
  std::optional<Newborn> newborn_;
  /// Grants read the lines from the store, and a flow its graph.
  bool is_stored_ = true;
};

}  // namespace souk
