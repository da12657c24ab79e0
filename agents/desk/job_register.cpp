#include "agents/desk/job_register.hpp"

#include <algorithm>

#include "agents/request/job_view.hpp"

namespace souk {
namespace {

constexpr auto request_kind = static_cast<std::uint64_t>(kinds::request);
/// By the account, as a caller's address names it, and the job's number.
constexpr Table submitted_table{first_agent_table + 1};

KeyRange all_jobs() { return keys_under(make_key(tables::states, {request_kind})); }

JobState state_in(const Bytes& packed_agent) {
  return unarchive<JobState>(unpack<PackedAgent>(packed_agent).state);
}

}  // namespace

std::vector<JobId> jobs_at_home(const StoreReader& store) {
  std::vector<JobId> jobs;
  store.for_each(all_jobs(), [&](const Row& row) { jobs.push_back(owner_of_key(row.key)); });
  return jobs;
}

bool has_jobs(const StoreReader& store, const std::optional<std::string>& except_of) {
  KeyRange range = all_jobs();
  for (auto rows = store.scan(range, {}); !rows.empty(); rows = store.scan(range, {})) {
    if (std::ranges::any_of(rows, [&](const Row& row) { return state_in(row.value).account != except_of; }))
      return true;
    range.begin = rows.back().key + '\0';
  }
  return false;
}

std::vector<JobId> jobs_of_the_revoked(const Context& context) {
  const StoreReader& store = context.records().store();
  std::vector<JobId> jobs;
  store.for_each(keys_under(make_key(tables::awake, {request_kind})), [&](const Row& row) {
    const JobId job = owner_of_key(row.key);
    const std::optional<Bytes> packed = store.get(make_key(tables::states, job));
    if (!packed) return;
    const JobState state = state_in(*packed);
    if (!state.finished && !state.cancelled && context.roster().is_revoked(state.account))
      jobs.push_back(job);
  });
  return jobs;
}

void register_job(Context& context, const std::string& account, std::uint64_t number) {
  context.put(submitted_table, {digest(account), number}, true);
}

JobList list_jobs(const Context& context, const Address& caller, const ListJobs& question) {
  const Records records = context.records();
  KeyRange range = all_jobs();
  if (question.after) range.begin = make_key(tables::states, *question.after) + '\0';
  JobList list;
  for (auto rows = records.store().scan(range, {}); !rows.empty(); rows = records.store().scan(range, {})) {
    for (const Row& row : rows) {
      const JobState state = state_in(row.value);
      if (!acts_for(caller, state.account)) continue;
      list.jobs.push_back(status_of(owner_of_key(row.key), state, context.node(), context.wall()));
      list.more = true;
    }
    if (list.more) return list;
    range.begin = rows.back().key + '\0';
  }
  const Bytes from_here =
      make_key(tables::forwards, {request_kind, static_cast<std::uint64_t>(context.node())});
  records.store().for_each(keys_under(from_here), [&](const Row& row) {
    const JobId job = owner_of_key(row.key);
    if (records.get<bool>(submitted_table, {caller.agent.child, job.serial})) list.moved.push_back(job);
  });
  return list;
}

std::optional<std::uint64_t> newest_job(const Context& context, const Address& caller,
                                        std::uint64_t last_given) {
  const Records records = context.records();
  const auto key_of = [&](std::uint64_t number) {
    return records.key(submitted_table, {caller.agent.child, number});
  };
  // Keys can only be scanned upwards, so the window widens downwards until it holds one.
  std::optional<std::uint64_t> newest;
  for (std::uint64_t end = last_given + 1, width = 1; end > 0 && !newest; width *= 2) {
    const std::uint64_t begin = end - std::min(end, width);
    records.store().for_each({key_of(begin), key_of(end)}, [&](const Row& row) {
      const JobId job = job_id(context.node(), parts_of_key(row.key).back());
      if (records.store().get(make_key(tables::states, job)) ||
          records.store().get(make_key(tables::forwards, job)))
        newest = job.serial;
    });
    end = begin;
  }
  return newest;
}

}  // namespace souk
