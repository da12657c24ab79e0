// Slurm, through sbatch, squeue, scancel and sinfo.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "platform/core/error.hpp"
#include "tools/daemon/batch/batch_system.hpp"

namespace souk {
namespace {

constexpr std::array<std::string_view, 9> slurm_end_states{"BOOT_FAIL",     "CANCELLED", "COMPLETED",
                                                           "DEADLINE",      "FAILED",    "NODE_FAIL",
                                                           "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"};
/// Those that the gateway sets, and those under which it could not follow its pilots.
constexpr std::array<std::string_view, 19> slurm_reserved_options{
    "array",  "chdir",  "clusters", "cpus-per-task", "error", "gpus",  "help",    "job-name", "mem", "nodes",
    "ntasks", "output", "requeue",  "test-only",     "time",  "usage", "version", "wait",     "wrap"};

/// In the name of an output file, and even in the directory that it is relative to, % starts a placeholder.
std::string as_slurm_pattern(std::string_view path) {
  std::string pattern;
  for (const char letter : path) pattern.append(letter == '%' ? 2 : 1, letter);
  return pattern;
}

class Slurm final : public BatchSystem {
 public:
  Slurm(BatchTerms terms, BatchRunner run) : terms_(std::move(terms)), run_(std::move(run)) {}

  /// sbatch reads the script from its input, and Slurm keeps it from other users.
  void submit(const std::string& name, const std::string& script) override { run_({sbatch(name), script}); }

  std::vector<ListedJob> list() override {
    const BatchAnswer answer =
        run_({{"squeue", "--me", "--all", "--states=all", "--noheader", "--format=%i|%T|%j|%r"}});
    std::vector<ListedJob> jobs;
    for (const std::vector<std::string>& row : rows_of(answer.out, '|', 4)) {
      const std::string& state = row[1];
      const bool has_ended = std::ranges::count(slurm_end_states, state) > 0;
      BatchJob job{has_ended ? BatchStage::ended : BatchStage::running, "Slurm says " + state};
      if (state == "PENDING") job = {BatchStage::queued, row[3] == "None" ? "" : row[3]};
      jobs.push_back({row[0], row[2], std::move(job), !has_ended && state != "COMPLETING"});
    }
    return jobs;
  }

  void cancel(const std::vector<std::string>& ids) override {
    BatchCommand command{{"scancel", "--quiet"}};
    command.words.insert(command.words.end(), ids.begin(), ids.end());
    run_(command);
  }

  BatchSurveyed survey() override {
    BatchSurveyed found = count_cores();
    // A trial takes a job id, so it is made only to check the options, or when there is a wait to learn.
    if (are_options_checked_ && found.free_cores >= terms_.capacity.cpus) return found;
    try {
      found.wait = estimate_wait();
      are_options_checked_ = true;
    } catch (const Error& error) {
      found.error = error.what();
    }
    return found;
  }

 private:
  std::vector<std::string> sbatch(const std::string& name) const {
    std::vector<std::string> words{"sbatch"};
    for (const auto& [key, value] : terms_.options) words.push_back("--" + key + (value ? '=' + *value : ""));
    const Capacity& capacity = terms_.capacity;
    words.insert(
        words.end(),
        {"--job-name=" + name, "--nodes=1", "--ntasks=1", fmt::format("--cpus-per-task={}", capacity.cpus),
         fmt::format("--time={}", std::chrono::ceil<std::chrono::minutes>(terms_.lifetime).count()),
         "--no-requeue", "--chdir=" + terms_.directory,
         fmt::format("--output={}/{}.log", as_slurm_pattern(terms_.directory), name)});
    if (capacity.memory > 0) words.push_back(fmt::format("--mem={}M", mebibytes_for(capacity.memory)));
    // The last --gres stands, so it must repeat the user's.
    const std::string others = option("gres").value_or("");
    if (capacity.gpus > 0 && !others.starts_with("gpu") && others.find(",gpu") == std::string::npos)
      words.push_back(fmt::format("--gres={}{}gpu:{}", others, others.empty() ? "" : ",", capacity.gpus));
    return words;
  }

  std::optional<std::string> option(std::string_view key) const {
    const auto last = std::find_if(terms_.options.rbegin(), terms_.options.rend(),
                                   [&](const BatchOption& given) { return given.key == key; });
    return last == terms_.options.rend() ? std::nullopt : last->value;
  }

  BatchSurveyed count_cores() const {
    BatchCommand command{{"sinfo", "--noheader", "--Node", "--format=%N|%P|%C"}};
    const std::string partition = option("partition").value_or(own_environment()["SBATCH_PARTITION"]);
    if (!partition.empty()) command.words.push_back("--partition=" + partition);
    BatchSurveyed found;
    std::set<std::string> counted;
    for (const std::vector<std::string>& row : rows_of(run_(command).out, '|', 3)) {
      // A star marks the default partition. The cores are allocated/idle/other/total.
      if ((partition.empty() && !row[1].ends_with('*')) || !counted.insert(row[0]).second) continue;
      const std::uint64_t idle = leading_number(row[2].substr(row[2].find('/') + 1));
      found.cores += leading_number(row[2]) + idle;
      found.free_cores += idle;
    }
    return found;
  }

  std::optional<Duration> estimate_wait() const {
    BatchCommand command{sbatch("souk-trial"), "#!/bin/sh\n", {{"SLURM_TIME_FORMAT", "%s"}}};
    command.words.emplace_back("--test-only");
    const std::string said = run_(command).err;
    constexpr std::string_view lead = " to start at ";
    const std::size_t at = said.find(lead);
    if (at == std::string::npos) return std::nullopt;
    const WallTime start(std::chrono::seconds(leading_number(said.substr(at + lead.size(), 10))));
    return std::max<Duration>(start - HostClock().wall(), 0s);
  }

  BatchTerms terms_;
  BatchRunner run_;
  bool are_options_checked_ = false;
};

}  // namespace

std::unique_ptr<BatchSystem> make_slurm(BatchTerms terms, BatchRunner run) {
  return std::make_unique<Slurm>(std::move(terms), std::move(run));
}

std::string objection_of_slurm(const BatchOption& option) {
  const auto is_allowed = [](char letter) { return (letter >= 'a' && letter <= 'z') || letter == '-'; };
  if (option.key.size() < 3 || !std::ranges::all_of(option.key, is_allowed))
    return "is not a long option of sbatch; write it as in partition=short";
  // sbatch takes any unambiguous start of an option's name for the whole.
  const auto is_meant = [&](std::string_view reserved) { return reserved.starts_with(option.key); };
  return std::ranges::any_of(slurm_reserved_options, is_meant) ? set_by_gateway : "";
}

}  // namespace souk
