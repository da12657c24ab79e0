// HTCondor, through condor_submit, condor_q, condor_rm and condor_status.
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "tools/client/private_file.hpp"
#include "tools/daemon/batch/batch_system.hpp"

namespace souk {
namespace {

/// The commands that the gateway sets, and the words that a submit description takes for its own.
constexpr std::array<std::string_view, 18> condor_reserved_commands{
    "arguments", "batch_name",   "dollar",       "elif",           "else",       "endif",
    "error",     "executable",   "if",           "include",        "initialdir", "output",
    "queue",     "request_cpus", "request_gpus", "request_memory", "use",        "warning"};
/// HTCondor's own limit is for a pilot that hangs, and must not cut short one that is leaving.
constexpr Duration condor_time_to_spare = 1min;

/// The values of JobStatus.
enum class CondorStatus : std::uint64_t { idle = 1, running, removed, completed, held };

/// Keeps a dollar sign from starting a macro.
std::string condor_line(std::string_view key, std::string_view value) {
  std::string line = fmt::format("{} = ", key);
  for (const char letter : value) line += letter == '$' ? "$(DOLLAR)" : std::string(1, letter);
  return line + '\n';
}

class HtCondor final : public BatchSystem {
 public:
  HtCondor(BatchTerms terms, BatchRunner run) : terms_(std::move(terms)), run_(std::move(run)) {}

  /// Anyone can read a job's arguments and environment, but not the executable that is sent with it.
  void submit(const std::string& name, const std::string& script) override {
    const std::string file = fmt::format("{}/{}.sh", terms_.directory, name);
    write_private_file(file, script);
    chmod(file.c_str(), 0700);
    run_({{"condor_submit", "-terse", "-"}, description(name)});
  }

  std::vector<ListedJob> list() override {
    const BatchAnswer answer = run_({{"condor_q", "-constraint", "regexp(\"^souk-\", JobBatchName)", "-af:t",
                                      "ClusterId", "JobStatus", "JobBatchName", "HoldReason"}});
    std::vector<ListedJob> jobs;
    for (const std::vector<std::string>& row : rows_of(answer.out, '\t', 4)) {
      const CondorStatus status{leading_number(row[1])};
      BatchJob job{status == CondorStatus::idle ? BatchStage::queued : BatchStage::running};
      if (status == CondorStatus::held)
        job = {BatchStage::ended, "HTCondor holds it: " + last_words(row[3], 1)};
      if (status == CondorStatus::completed) job = {BatchStage::ended};
      jobs.push_back({row[0], row[2], std::move(job),
                      status != CondorStatus::removed && status != CondorStatus::completed});
    }
    return jobs;
  }

  void cancel(const std::vector<std::string>& ids) override {
    BatchCommand command{{"condor_rm"}};
    command.words.insert(command.words.end(), ids.begin(), ids.end());
    run_(command);
  }

  /// A partitionable slot stays unclaimed, with the cores that its dynamic slots have not taken.
  BatchSurveyed survey() override {
    BatchSurveyed found;
    for (const std::vector<std::string>& row :
         rows_of(run_({{"condor_status", "-af:t", "State", "Cpus"}}).out, '\t', 2)) {
      found.cores += leading_number(row[1]);
      if (row[0] == "Unclaimed") found.free_cores += leading_number(row[1]);
    }
    return found;
  }

 private:
  /// A later command overrides an earlier, so the user's come after the defaults.
  std::string description(const std::string& name) const {
    const Capacity& capacity = terms_.capacity;
    const auto seconds = std::chrono::ceil<std::chrono::seconds>(terms_.lifetime + condor_time_to_spare);
    std::string text = fmt::format(
        "universe = vanilla\nshould_transfer_files = YES\nwhen_to_transfer_output = ON_EXIT\n"
        "transfer_output_files = \"\"\nrequest_disk = 2G\nallowed_execute_duration = {}\n",
        seconds.count());
    for (const auto& [key, value] : terms_.options) text += condor_line(key, value.value_or(""));
    text += condor_line("initialdir", terms_.directory);
    text += condor_line("executable", fmt::format("{}/{}.sh", terms_.directory, name));
    text += fmt::format("batch_name = {0}\noutput = {0}.log\nerror = {0}.log\nrequest_cpus = {1}\n", name,
                        capacity.cpus);
    if (capacity.memory > 0) text += fmt::format("request_memory = {}\n", mebibytes_for(capacity.memory));
    if (capacity.gpus > 0) text += fmt::format("request_gpus = {}\n", capacity.gpus);
    return text + "queue\n";
  }

  BatchTerms terms_;
  BatchRunner run_;
};

}  // namespace

std::unique_ptr<BatchSystem> make_htcondor(BatchTerms terms, BatchRunner run) {
  return std::make_unique<HtCondor>(std::move(terms), std::move(run));
}

std::string objection_of_htcondor(const BatchOption& option) {
  std::string key = option.key.substr(option.key.starts_with('+') ? 1 : 0);
  const auto is_allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '.';
  };
  if (key.empty() || !std::ranges::all_of(key, is_allowed) || !option.value)
    return "is not a submit command with a value; write it as in accounting_group=physics";
  const std::string& value = *option.value;
  if (const std::size_t last = value.find_last_not_of(' '); last != std::string::npos && value[last] == '\\')
    return "ends in a backslash, which would join it to the next line";
  std::ranges::transform(key, key.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return std::ranges::count(condor_reserved_commands, key) > 0 ? set_by_gateway : "";
}

}  // namespace souk
