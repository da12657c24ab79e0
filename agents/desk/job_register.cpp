#include "agents/desk/job_register.hpp"

#include "agents/request/job_view.hpp"

namespace souk {
namespace {

constexpr auto request_kind = static_cast<std::uint64_t>(kinds::request);

KeyRange all_jobs() { return keys_under(make_key(tables::states, {request_kind})); }

}  // namespace

std::vector<JobId> jobs_at_home(const StoreReader& store) {
  std::vector<JobId> jobs;
  store.for_each(all_jobs(), [&](const Row& row) { jobs.push_back(owner_of_key(row.key)); });
  return jobs;
}

JobList list_jobs(const Context& context, const ListJobs& question) {
  const StoreReader& store = context.records().store();
  KeyRange range = all_jobs();
  if (question.after) range.begin = make_key(tables::states, *question.after) + '\0';
  JobList list;
  for (const Row& row : store.scan(range, {})) {
    const auto packed = unpack<PackedAgent>(row.value);
    list.jobs.push_back(
        status_of(packed.id, unarchive<JobState>(packed.state), context.node(), context.wall()));
    list.more = true;
  }
  if (list.more) return list;
  const Bytes from_here =
      make_key(tables::forwards, {request_kind, static_cast<std::uint64_t>(context.node())});
  store.for_each(keys_under(from_here), [&](const Row& row) { list.moved.push_back(owner_of_key(row.key)); });
  return list;
}

std::optional<std::uint64_t> newest_job(const Context& context, std::uint64_t last_given) {
  // Keys can only be scanned upwards, so the window widens downwards until it holds one.
  std::optional<std::uint64_t> newest;
  for (std::uint64_t end = last_given + 1, width = 1; end > 0 && !newest; width *= 2) {
    const std::uint64_t begin = end - std::min(end, width);
    for (const Table table : {tables::states, tables::forwards}) {
      context.records().store().for_each(
          {make_key(table, job_id(context.node(), begin)), make_key(table, job_id(context.node(), end))},
          [&](const Row& row) { newest = std::max(newest.value_or(0), owner_of_key(row.key).serial); });
    }
    end = begin;
  }
  return newest;
}

}  // namespace souk
