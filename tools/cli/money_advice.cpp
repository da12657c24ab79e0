#include "tools/cli/money_advice.hpp"

#include <fmt/format.h>

#include "tools/cli/output.hpp"
#include "tools/client/quantities.hpp"

namespace souk {
namespace {

constexpr Duration outlook_interval = 40ms;
constexpr int most_polls = 25;

std::string describe_deadline(Verdict verdict, Duration time_left) {
  if (time_left <= 0s) return "has missed its deadline, and goes on at the default bid";
  const std::string deadline = fmt::format("its deadline, in {},", format_duration(time_left));
  switch (verdict) {
    case Verdict::feasible:
      return deadline + " looks feasible";
    case Verdict::doubtful:
      return deadline + " looks doubtful, though it will try";
    case Verdict::hopeless:
      return deadline + " is not feasible, so it runs at the default bid";
    default:
      return deadline + " cannot be judged yet, since its run time is unknown (a --time-limit would tell)";
  }
}

}  // namespace

std::string format_credits(Credits amount) {
  const double credits = amount.whole();
  return credits < 100 ? fmt::format("{:.3g} credits", credits) : fmt::format("{:.0f} credits", credits);
}

std::string describe_funding(const JobStatus& status) {
  switch (status.funding) {
    case Funding::budget_spent:
      return status.finished
                 ? "ran out of credits: it spent its budget, and went on with free cores"
                 : "is out of credits: it has spent its budget, and keeps its work but gets only free "
                   "cores; `souk bid JOB --budget` gives it more";
    case Funding::account_empty:
      return "is out of credits: its account is empty, so it shares the default bid until income comes";
    case Funding::bank_away:
      return "shares the default bid, since the bank does not answer";
    default:
      return "";
  }
}

std::string describe_expectation(const JobStatus& status) {
  if (!status.expectation) return "";
  const Expectation& expected = *status.expectation;
  const WallTime now = HostClock().wall();
  std::string text = status.deadline ? describe_deadline(expected.verdict, *status.deadline - now) : "";
  if (expected.finish && expected.verdict != Verdict::unknown) {
    return fmt::format("{}{}it should end in {} and cost {}", text, text.empty() ? "" : "; ",
                       format_duration(std::max<Duration>(*expected.finish - now, 0s)),
                       format_credits(expected.cost));
  }
  if (!status.budget) return text;
  return fmt::format("{}; it will cost at most {}", text.empty() ? "its run time is unknown yet" : text,
                     format_credits(*status.budget));
}

std::string describe_floor(const NodeReport& node, const JobSpec& spec) {
  const Requirements& task = spec.recipe.needs.requirements;
  const double floor = node.floor * node.capacity.weight_of(task.cpus, task.memory);
  const Rate bid = spec.bid.value_or(node.default_bid);
  if (spec.budget || spec.deadline || Rate::of_credits(floor) <= bid) return "";
  return fmt::format(
      "has a floor price of {:.3g} credits an hour for a task, and the job's bid of {:.3g} buys {:.2g}% of "
      "its time",
      floor, bid.credits(), 100 * bid.credits() / floor);
}

void announce_expectation(JobHandle& job, const JobSpec& spec) {
  if (!spec.budget && !spec.deadline) return;
  for (int poll = 0; poll < most_polls; ++poll) {
    const JobStatus status = job.status(outlook_interval);
    if (status.finished) return;
    if (status.expectation)
      return notice(fmt::format("job {}: {}", job.label(), describe_expectation(status)));
  }
  notice(fmt::format("job {0} has no offer yet to judge its time and cost by; `souk status {0}` will",
                     job.label()));
}

}  // namespace souk
