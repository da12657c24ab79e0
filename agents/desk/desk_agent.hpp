// A node's front desk: it numbers new jobs, makes their request agents, and lists the jobs that live here.
#pragma once

#include "agents/desk/evacuation.hpp"
#include "agents/desk/restore_survey.hpp"
#include "agents/protocol/desk_protocol.hpp"
#include "agents/protocol/placement_protocol.hpp"
#include "platform/container/agent.hpp"
#include "platform/membership/membership_protocol.hpp"

namespace souk {

/// Readies a restored store for a grid that has gone on without it: passes over the job numbers that may have
/// been given out since the backup, and marks the jobs.
std::vector<Write> prepare_restored_jobs(const StoreReader& store, NodeId node);

class DeskAgent final : public Agent {
 public:
  void start(Context& context) override;
  void receive(Context& context, const Envelope& envelope) override;
  void settle(Context& context) override;

 private:
  void on(Context& context, const Address& from, Submit submission);
  void on(Context& context, const Address& from, const FindLastJob& question) const;
  static void on(Context& context, const Address& from, const ListJobs& question);
  void on(Context& context, const Address& from, const Crowding& crowding);
  static void on(Context& context, const Address& from, const AskForJobs& question);
  void on(Context& context, const Address& from, const AccountRevoked& notice);
  void cancel_jobs_of_the_revoked(Context& context);
  std::optional<Refusal> check(const Context& context, const Address& from, const Submit& submission) const;

  std::uint64_t last_number_ = 0;
  std::set<std::string> crowded_accounts_;
  Instant cancel_at_;
  Evacuation evacuation_;
  RestoreSurvey restore_survey_;
};

}  // namespace souk
