#include "agents/task/outbox.hpp"

#include <algorithm>

namespace souk {
namespace {

constexpr std::size_t large_report = 512 << 10;
constexpr std::size_t backlog_limit = 16 << 20;

}  // namespace

void Outbox::add(OutputPiece piece, std::optional<std::uint64_t> run) {
  draft_bytes_ += piece.data.size();
  draft_.output.push_back(std::move(piece));
  if (run) draft_freed_.runs.push_back(*run);
}

void Outbox::add(Outcome outcome) {
  for (const ManifestEntry& entry : outcome.files) draft_bytes_ += sizeof entry + entry.path.size();
  draft_bytes_ += outcome.result.tails.out.size() + outcome.result.tails.err.size();
  if (outcome.result.ending == Ending::checkpointed) draft_freed_.checkpointed.insert(outcome.task);
  draft_.outcomes.push_back(std::move(outcome));
}

bool Outbox::is_draft_large() const { return draft_bytes_ >= large_report; }

bool Outbox::is_backed_up() const { return unreceipted_bytes_ >= backlog_limit; }

bool Outbox::holds_outcomes() const {
  return has_outcome_drafted() || std::ranges::any_of(unreceipted_, &Sent::has_outcomes);
}

void Outbox::send(Context& context, const Address& home, Report holdings) {
  holdings.number = sent();
  sealed_ = holdings.parked;
  holdings.output = std::exchange(draft_.output, {});
  holdings.outcomes = std::exchange(draft_.outcomes, {});
  if (unreceipted_.empty()) progress_at_ = context.now();
  unreceipted_.push_back({pack(holdings), !holdings.outcomes.empty(), std::exchange(draft_freed_, {})});
  unreceipted_bytes_ += unreceipted_.back().report.size();
  context.send({home, context.self(), Report::type, unreceipted_.back().report});
  draft_bytes_ = 0;
  due_at_ = never;
}

void Outbox::resend(Context& context, const Address& home) {
  if (!unreceipted_.empty()) context.tally("reports resent");
  for (const Sent& sent : unreceipted_) context.send({home, context.self(), Report::type, sent.report});
  progress_at_ = context.now();
}

void Outbox::resend_if_stalled(Context& context, const Address& home, Duration patience) {
  if (progress_at_ + patience < context.now()) resend(context, home);
}

Outbox::Freed Outbox::take_receipt(std::uint64_t reports, Instant now) {
  Freed freed;
  for (; receipted_ < reports && !unreceipted_.empty(); ++receipted_) {
    const Sent& oldest = unreceipted_.front();
    freed.runs.insert(freed.runs.end(), oldest.freed.runs.begin(), oldest.freed.runs.end());
    freed.checkpointed.insert(oldest.freed.checkpointed);
    unreceipted_bytes_ -= oldest.report.size();
    unreceipted_.pop_front();
    progress_at_ = now;
  }
  return freed;
}

}  // namespace souk
