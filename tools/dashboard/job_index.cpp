#include "tools/dashboard/job_index.hpp"

#include <algorithm>
#include <cctype>

#include "tools/cli/listings.hpp"
#include "tools/client/job_search.hpp"

namespace souk::dashboard {
namespace {

constexpr std::uint64_t jobs_on_page = 50;
constexpr Duration rest_for_each_job = 2ms;

int precedence_of(const JobStatus& job) {
  return job.state == State::running ? 0 : job.state == State::queued ? 1 : 2;
}

bool contains_ignoring_case(std::string_view text, std::string_view part) {
  const auto is_same = [](unsigned char left, unsigned char right) {
    return std::tolower(left) == std::tolower(right);
  };
  return std::search(text.begin(), text.end(), part.begin(), part.end(), is_same) != text.end();
}

bool passes(Connection& connection, const JobStatus& job, const JobIndex::Filter& filter) {
  const bool has_state = filter.state == "open" ? !job.finished : filter.state == name_of(job.state);
  return (filter.state.empty() || has_state) &&
         (filter.text.empty() || contains_ignoring_case(job.name, filter.text) ||
          job_label(connection, job.job) == filter.text);
}

}  // namespace

const JobIndex::Listing& JobIndex::listing(Connection& connection) {
  return listing_.get(std::min(rest_if_cheap + jobs_last_found_ * rest_for_each_job, rest_if_dear), [&] {
    Listing found;
    found.jobs =
        gather_jobs(connection, [&](const std::string& warning) { found.warnings.push_back(warning); });
    jobs_last_found_ = std::ssize(found.jobs);
    std::ranges::reverse(found.jobs);
    std::ranges::stable_sort(found.jobs, {}, precedence_of);
    for (const State state : {State::queued, State::running, State::done, State::failed, State::cancelled})
      found.totals.jobs_by_state[std::string(name_of(state))] =
          std::ranges::count(found.jobs, state, &JobStatus::state);
    for (const JobStatus& job : found.jobs) {
      found.totals.queued_tasks += job.tasks.queued;
      found.totals.running_tasks += job.tasks.running;
    }
    return found;
  });
}

Json JobIndex::page(const Filter& filter) {
  Json answer;
  inquirer_.borrow([&](Connection& connection) {
    const Listing& all = listing(connection);
    Json shown = Json::array();
    std::uint64_t matching = 0;
    for (const JobStatus& job : all.jobs) {
      if (passes(connection, job, filter) && matching++ / jobs_on_page == filter.page)
        shown.push_back(json_of_job(connection, job));
    }
    answer = {
        {"counts", all.totals.jobs_by_state}, {"matching", matching},
        {"page_size", jobs_on_page},          {"age", in_seconds(HostClock().now() - listing_.fetched_at())},
        {"warnings", all.warnings},           {"jobs", std::move(shown)}};
  });
  return answer;
}

JobIndex::Totals JobIndex::totals() {
  Totals found;
  inquirer_.borrow([&](Connection& connection) { found = listing(connection).totals; });
  return found;
}

}  // namespace souk::dashboard
