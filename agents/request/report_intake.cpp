#include "agents/request/report_intake.hpp"

namespace souk {
namespace {

constexpr std::size_t checkpoint_page = 1 << 20;

}  // namespace

bool ReportIntake::receive(Context& context, const Envelope& envelope) {
  return dispatch<Report, FetchCheckpoint>(
      envelope, [&](auto message) { on(context, envelope.from, std::move(message)); });
}

void ReportIntake::on(Context& context, const Address& from, Report report) {
  TrackedPosting* posting = postings_.find(from.agent.child);
  if (posting == nullptr) return context.send(from, Dismiss{});
  if (report.number < posting->reports) return context.send(from, Receipt{posting->reports});
  if (report.number > posting->reports) return;
  // The sender keeps the report, and sends it again until there is room. A cancel cannot wait for that.
  if (context.disk_is_full() && !state_.cancelled) return context.tally("report put off on a full disk");
  posting->discarding |= context.disk_is_full();
  if (posting->discarding) {
    report.output.clear();
    report.outcomes.clear();
  }
  for (const OutputPiece& piece : report.output) {
    if (!posting->tasks.contains(piece.task) && !posting->contested.contains(piece.task)) continue;
    const auto stream = static_cast<std::uint64_t>(piece.stream);
    context.put(job_tables::output, {piece.task, posting->epoch, stream, piece.offset + piece.data.size()},
                piece.data);
  }
  for (Outcome& outcome : report.outcomes) accept(context, *posting, std::move(outcome));
  take_holdings(context, *posting, report);
  purse_.take(context, *posting, report.bill);
  postings_.touch(*posting);
  context.save();
  context.send(from, Receipt{++posting->reports});
}

void ReportIntake::accept(Context& context, TrackedPosting& posting, Outcome outcome) {
  const TaskIndex task = outcome.task;
  const Ending ending = outcome.result.ending;
  const bool is_whole =
      ending != Ending::checkpointed && ending != Ending::stopped && ending != Ending::node_fault;
  posting.running.erase(task);
  const bool was_lost = !posting.tasks.contains(task);
  if (was_lost) {
    const bool wins = posting.contested.contains(task) && is_whole;
    posting.contested.erase(task);
    if (!wins) return context.tally("late result dropped");
    context.tally("contested task won by its first agent");
    table_.unqueue(task);
    postings_.take_from_holder(context, task);
  }
  postings_.end_contest(context, posting, task);
  if (ending != Ending::checkpointed) posting.tasks.erase(task);
  Conduct& conduct = postings_.conduct_of(posting.node);
  conduct.faulted |= ending == Ending::node_fault;
  conduct.succeeded |= outcome.succeeded();
  conduct.failures = outcome.succeeded() ? 0 : conduct.failures + (is_whole ? 1 : 0);
  if (ending == Ending::stopped)
    conduct.cut_short[task] = from_seconds(in_seconds(outcome.result.run_time) * posting.speed);
  table_.accept(context, posting, std::move(outcome), was_lost);
}

void ReportIntake::take_holdings(Context& context, TrackedPosting& posting, Report& report) {
  RangeSet held = std::move(report.waiting);
  for (const auto& [task, started] : report.running) held.insert(task);
  RangeSet returned = posting.tasks;
  returned.erase(held);
  posting.tasks.erase(returned);
  posting.contested = posting.contested.intersection(held);
  for (const auto& [task, started] : posting.running) {
    if (returned.contains(task)) table_.evict(context, task);
  }
  table_.give_back(returned);
  posting.running = std::move(report.running);
  std::erase_if(posting.running, [&](const auto& entry) { return !posting.tasks.contains(entry.first); });
  posting.paused = std::move(report.paused);
  posting.owner_first = report.owner_first;
  posting.progress = report.progress;
  posting.fetching = report.fetching;
  postings_.note_shipping(posting, std::move(report.shipping));
  for (const auto& [task, started] : posting.running)
    state_.latest_start = std::max(state_.latest_start, started);
  state_.speed_of_nodes +=
      (posting.speed - state_.speed_of_nodes) / static_cast<double>(postings_.all().size());
  posting.has_reported = true;
  if (report.parked) leases_.on_parked(context, posting);
}

void ReportIntake::on(Context& context, const Address& from, const FetchCheckpoint& request) {
  CheckpointData answer{request.task, request.place};
  read_output(context.records(), request.task, request.place.epoch, Stream::checkpoint, request.place.bytes,
              checkpoint_page, answer.data);
  context.notify(from, answer);
}

}  // namespace souk
