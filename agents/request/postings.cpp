#include "agents/request/postings.hpp"

#include <algorithm>

namespace souk {
namespace {

void set_membership(std::set<Epoch>& set, Epoch epoch, bool is_member) {
  if (is_member) {
    set.insert(epoch);
  } else {
    set.erase(epoch);
  }
}

}  // namespace

TrackedPosting& Postings::add(TrackedPosting posting) {
  touch(posting);
  const Epoch epoch = posting.epoch;
  return all_[epoch] = std::move(posting);
}

TrackedPosting* Postings::find(Epoch epoch) {
  const auto found = all_.find(epoch);
  return found == all_.end() ? nullptr : &found->second;
}

bool Postings::holds_tasks() const {
  return std::ranges::any_of(all_, [](const auto& entry) { return !entry.second.tasks.empty(); });
}

std::uint64_t Postings::tasks_held() const {
  std::uint64_t tasks = 0;
  for (const auto& [epoch, posting] : all_) {
    const std::uint64_t held = available_.contains(epoch) ? 0 : posting.tasks.size();
    tasks += std::min(held, posting.max_running.value_or(held));
  }
  return tasks;
}

void Postings::note_shipping(const Posting& posting, Shipping shipping) {
  if (!posting.cpus || (shipping.inflows.empty() && shipping.shortfalls.empty())) return;
  shipping_.push_back({posting.node, posting.lease, std::move(shipping)});
}

void Postings::touch(const TrackedPosting& posting) {
  unsaved_.insert(posting.epoch);
  // Not left to `write`, since a result may be taken before that.
  if (!posting.contested.empty()) contesting_.insert(posting.epoch);
}

void Postings::write(Context& context) {
  for (const Epoch epoch : std::exchange(unsaved_, {})) {
    const TrackedPosting& posting = all_.at(epoch);
    const bool is_available = posting.is_available(context.now());
    const std::uint64_t running = posting.lapsed ? 0 : posting.running.size();
    running_ += running - std::exchange(running_counts_[epoch], running);
    paused_counts_.erase(epoch);
    if (running > 0 && !posting.paused.empty())
      paused_counts_[epoch] = std::min(running, posting.paused.size());
    const std::uint64_t all = is_available ? 0 : posting.tasks.size();
    const std::uint64_t held = std::min(all, posting.max_running.value_or(all));
    const std::uint64_t busy = std::min(held, running);
    // A task that waits for its files would only wait again elsewhere, so it is not to be recalled.
    const bool has_settled = posting.has_reported && posting.fetching == 0;
    news_.loads.push_back(
        {epoch, posting.node, held - busy, busy, has_settled, posting.restless, posting.cpus});
    context.save();
    set_membership(available_, epoch, is_available && !posting.tasks.empty());
    set_membership(contesting_, epoch, !posting.contested.empty());
    if (!posting.tasks.empty() || !posting.contested.empty()) {
      context.put<Posting>(job_tables::postings, {epoch}, posting);
      continue;
    }
    context.erase(job_tables::postings, {epoch});
    running_counts_.erase(epoch);
    all_.erase(epoch);
  }
  state_.running = running_ + state_.exporting.size();
  state_.paused = 0;
  for (const auto& [epoch, count] : paused_counts_) state_.paused += count;
}

void Postings::take_away(Context& context, TrackedPosting& posting, TaskIndex task) {
  posting.contested.erase(task);
  posting.tasks.erase(task);
  posting.running.erase(task);
  touch(posting);
  context.send(address_of(context, posting), RollCall{});
}

void Postings::end_contest(Context& context, const TrackedPosting& winner, TaskIndex task) {
  for (const Epoch epoch : contesting_) {
    TrackedPosting& other = all_.at(epoch);
    if (&other != &winner && other.contested.contains(task)) take_away(context, other, task);
  }
}

void Postings::take_from_holder(Context& context, TaskIndex task) {
  for (auto& [epoch, holder] : all_) {
    if (holder.tasks.contains(task)) take_away(context, holder, task);
  }
}

void Postings::take_from_all(Context& context, TaskIndex task) {
  take_from_holder(context, task);
  end_contest(context, {}, task);
}

void Postings::dismiss_all(Context& context) {
  for (auto& [epoch, posting] : all_) {
    posting.tasks = posting.contested = {};
    posting.running.clear();
    touch(posting);
    context.save();
    context.send(address_of(context, posting), Dismiss{});
  }
}

}  // namespace souk
