#include "agents/planning/historian_agent.hpp"

namespace souk {
namespace {

constexpr Table history_table{first_agent_table};
/// A history is far larger than a small job's own records, so a burst of jobs shares one write.
constexpr Duration save_interval = 2s;

}  // namespace

JobTraits traits_of(const Recipe& recipe, WallTime submitted) {
  return {.program = digest(recipe.command.empty() ? "" : recipe.command.front()),
          .shape = digest(pack(std::pair(recipe.command, recipe.needs.requirements))),
          .time_limit = recipe.limits.time > 0s ? std::optional(recipe.limits.time) : std::nullopt,
          .submitted = submitted};
}

RunHistory& HistorianAgent::history_of(const Context& context, const std::string& account) {
  const auto [entry, is_new] = histories_.try_emplace(account);
  if (is_new)
    entry->second =
        context.records().get<RunHistory>(history_table, {digest(account)}).value_or(RunHistory{});
  return entry->second;
}

void HistorianAgent::receive(Context& context, const Envelope& envelope) {
  dispatch<AskPredictions>(envelope, [&](const AskPredictions& question) {
    const RunHistory& history = history_of(context, question.account);
    Predictions answer;
    for (const JobTraits& job : question.jobs) answer.predictions.push_back(history.predict(job));
    context.notify(envelope.from, answer);
  });
  dispatch<Testimony>(envelope, [&](const Testimony& testimony) {
    history_of(context, testimony.account).record(testimony.job, testimony.run_time);
    unsaved_.insert(testimony.account);
  });
}

void HistorianAgent::settle(Context& context) {
  if (unsaved_.empty() || !context.every(save_interval, save_at_)) return;
  for (const std::string& account : std::exchange(unsaved_, {})) {
    context.put(history_table, {digest(account)}, histories_.at(account));
  }
}

}  // namespace souk
