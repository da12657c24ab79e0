#include "agents/desk/desk_agent.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "agents/booking/booking_record.hpp"
#include "agents/desk/job_register.hpp"
#include "agents/job/limits.hpp"
#include "agents/request/line_pages.hpp"
#include "agents/request/request_agent.hpp"

namespace souk {
namespace {

constexpr Table number_table{first_agent_table};
constexpr std::uint64_t numbers_skipped_by_restore = 1000;
/// A job may refuse to be cancelled while it revives, or come from a home that has not heard of the
/// revocation.
constexpr Duration cancel_again_after = 2s;
constexpr Duration look_for_latecomers_after = 5min;

std::uint64_t last_number_in(const Records& records) {
  return records.get<std::uint64_t>(number_table, {}).value_or(0);
}

}  // namespace

std::vector<Write> prepare_restored_jobs(const StoreReader& store, NodeId node) {
  const Records records(store, address_at(node, kinds::desk).agent);
  std::vector<Write> writes{
      {records.key(number_table), pack(last_number_in(records) + numbers_skipped_by_restore)}};
  for (const JobId& job : jobs_at_home(store)) {
    for (Write& write : mark_as_restored(job)) writes.push_back(std::move(write));
  }
  return writes;
}

void DeskAgent::start(Context& context) {
  last_number_ = last_number_in(context.records());
  context.notify(context.local(kinds::membership), WatchRevocations{});
}

void DeskAgent::receive(Context& context, const Envelope& envelope) {
  const bool handled = dispatch<Submit, FindLastJob, ListJobs, Crowding, AskForJobs, AccountRevoked>(
      envelope, [&](auto message) { on(context, envelope.from, std::move(message)); });
  if (!handled && !restore_survey_.receive(context, envelope)) evacuation_.receive(context, envelope);
}

std::optional<Refusal> DeskAgent::check(const Context& context, const Address& from,
                                        const Submit& submission) const {
  const JobSpec& spec = submission.spec;
  if (!acts_for(from, spec.account()))
    return Refusal{false, "that node has not heard of your account yet; try again"};
  if (context.roster().is_revoked(spec.account())) return revoked_login(spec.account());
  std::string objection = objection_to(spec);
  if (objection.empty() && submission.workflow) objection = objection_to(*submission.workflow, spec);
  if (objection.empty()) objection = objection_to(submission.inputs);
  if (objection.empty())
    objection = objection_to_lines(submission.lines, spec.has_lines ? spec.numbers.size() : 0);
  if (!objection.empty()) return Refusal{true, objection};
  const std::string& node = context.roster().own().name;
  if (context.roster().own().pilot)
    return Refusal{false, fmt::format("node {} is a pilot, and holds no jobs; submit at another node", node)};
  if (context.disk_is_full()) {
    return Refusal{false,
                   fmt::format("the disk of node {} is full; make room, or `souk forget` old jobs", node)};
  }
  if (!crowded_accounts_.contains(spec.account())) return std::nullopt;
  return Refusal{
      false,
      fmt::format("node {} has its limit of {} unfinished jobs an account; wait for some, or use --array",
                  node, limits::open_jobs_at_home)};
}

void DeskAgent::on(Context& context, const Address& from, Submit submission) {
  if (const Person* caller = context.roster().caller(from))
    submission.spec.recipe.needs.account = caller->name;
  if (const auto refusal = check(context, from, submission)) return context.notify(from, *refusal);
  context.put(number_table, {}, ++last_number_);
  register_job(context, submission.spec.account(), last_number_);
  context.spawn(job_id(context.node(), last_number_),
                std::make_shared<RequestAgent>(std::move(submission), from));
  evacuation_.note_new_job(context);
}

void DeskAgent::on(Context& context, const Address& from, const FindLastJob& /*question*/) const {
  const std::optional<std::uint64_t> number = newest_job(context, from, last_number_);
  if (number) return context.notify(from, Submitted{job_id(context.node(), *number)});
  context.notify(from, Refusal{true, "there is no last job; start one with `souk submit`"});
}

void DeskAgent::on(Context& context, const Address& from, const ListJobs& question) {
  context.notify(from, list_jobs(context, from, question));
}

void DeskAgent::on(Context& /*context*/, const Address& /*from*/, const Crowding& crowding) {
  crowded_accounts_.erase(crowding.account);
  if (crowding.at_limit) crowded_accounts_.insert(crowding.account);
}

void DeskAgent::on(Context& context, const Address& from, const AskForJobs& question) {
  const StoreReader& store = context.records().store();
  const auto is_open = [](const BookingRecord& record) {
    return record.booking.is_open() && !record.heir_has_it;
  };
  context.notify(from, HasJobs{has_jobs(store, question.except),
                               std::ranges::any_of(stored_bookings(store, context.node()), is_open)});
}

void DeskAgent::on(Context& context, const Address& /*from*/, const AccountRevoked& /*notice*/) {
  cancel_at_ = context.now();
}

void DeskAgent::cancel_jobs_of_the_revoked(Context& context) {
  cancel_at_ = never;
  if (std::ranges::none_of(context.roster().people(), [](const auto& entry) { return entry.second.revoked; }))
    return;
  const std::vector<JobId> jobs = jobs_of_the_revoked(context);
  for (const JobId& job : jobs) context.notify({context.node(), job}, Cancel{});
  cancel_at_ = context.now() + (jobs.empty() ? look_for_latecomers_after : cancel_again_after);
}

void DeskAgent::settle(Context& context) {
  if (context.now() >= cancel_at_) cancel_jobs_of_the_revoked(context);
  context.wake_at(cancel_at_);
  evacuation_.settle(context);
}

}  // namespace souk
