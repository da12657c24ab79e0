#include "agents/request/enquiries.hpp"
#include "agents/request/job_view.hpp"

namespace souk {
namespace {

constexpr Duration most_patience = 10s;
constexpr std::size_t max_held = 1024;

}  // namespace

JobState Enquiries::committed_state(const Context& context) const {
  const std::optional<PackedAgent> packed = context.records().packed_agent();
  return packed ? unarchive<JobState>(packed->state) : state_;
}

bool Enquiries::receive(Context& context, const Envelope& envelope) {
  Duration patience{};
  const bool may_wait =
      dispatch<AskStatus, ReadLogs>(envelope, [&](const auto& question) { patience = question.patience; });
  if (!may_wait && !envelope.holds<ListTasks>() && !envelope.holds<AskSpec>()) return false;
  if (!answer(context, envelope, patience > 0s && held_.size() < max_held)) {
    held_.push_back({envelope, context.now() + std::min(patience, most_patience)});
  }
  return true;
}

bool Enquiries::answer(Context& context, const Envelope& question, bool may_hold) const try {
  if (may_hold && question.holds<AskStatus>() && !state_.finished) return false;
  const JobReader view(context.records(), committed_state(context), steps_);
  bool answered = true;
  dispatch<AskStatus>(question, [&](const AskStatus& /*unused*/) {
    answered = !may_hold || view.state().finished;
    JobStatus status = status_of(context.self().agent, view.state(), context.node(), context.wall());
    status.home_is_full = context.disk_is_full();
    status.is_reviving = revival_.holds_back();
    const JobSpec& spec = steps_.job();
    status.budget = spec.budget;
    status.deadline = spec.deadline;
    RangeSet awaited({0, status.finished ? 0 : spec.after.size()});
    awaited.erase(state_.predecessors_done);
    if (!awaited.empty()) status.awaits = spec.after[awaited.lowest()];
    if (answered) context.notify(question.from, status);
  });
  dispatch<ReadLogs>(question, [&](const ReadLogs& request) {
    LogPage page = view.read(request);
    page.home_is_full = context.disk_is_full();
    answered = !may_hold || page.at_end || page.cursor != request.cursor;
    if (answered) context.notify(question.from, page);
  });
  dispatch<ListTasks>(question,
                      [&](const ListTasks& request) { context.notify(question.from, view.list(request)); });
  if (question.holds<AskSpec>()) context.notify(question.from, view.describe());
  return answered;
} catch (const Error& error) {
  if (error.fault() != Fault::input) throw;
  context.notify(question.from, Refusal{true, error.what()});
  return true;
}

void Enquiries::on_committed(Context& context) {
  std::erase_if(held_, [&](const Held& held) { return answer(context, held.question, true); });
}

void Enquiries::settle(Context& context) {
  std::erase_if(held_, [&](const Held& held) {
    if (context.now() >= held.until) return answer(context, held.question, false);
    context.wake_at(held.until);
    return false;
  });
  if (!held_.empty() && std::exchange(has_unseen_writes_, false)) context.send(context.self(), Committed{});
}

}  // namespace souk
