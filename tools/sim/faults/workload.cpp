#include "tools/sim/faults/workload.hpp"

#include <fmt/format.h>

#include "platform/codec/digest.hpp"
#include "tools/sim/faults/pipeline.hpp"
#include "tools/sim/faults/site.hpp"

namespace souk::sim {
namespace {

struct Saved {
  Duration progress{};
  /// All that has been written up to here.
  Bytes log;
  Bytes filler;
  SOUK_FIELDS(progress, log, filler)
};

std::string line_of(std::uint64_t task) { return fmt::format("line {}", task * 7); }

std::string heading(const PlannedJob& job, std::uint64_t task, std::string_view line) {
  return fmt::format("job {} task {} [{}] ", job.number, task, line);
}

std::string seal(std::string_view log) { return fmt::format("{:016x}\n", digest(log)); }

Bytes filler(std::size_t size, std::uint64_t serial) {
  Bytes bytes(size, '.');
  Random random(serial);
  for (std::size_t index = 0; index < size; index += 4096) bytes[index] = static_cast<char>(random.next());
  return bytes;
}

std::uint64_t draw_shape(Random& random, PlannedJob& job, std::uint32_t grid_cpus) {
  ProcessLimits& limits = job.submission.spec.recipe.limits;
  switch (random.below(5)) {
    case 0:
      job.run_time = random.between(1ms, 20ms);
      return 1 + random.below(200);
    case 1:
      job.run_time = random.between(100ms, 2s);
      job.output_bytes = random.chance(0.15) ? random.below(1500 << 10) : random.below(20 << 10);
      return 1 + random.below(job.output_bytes > (20 << 10) ? 3 : 20);
    case 2:
      job.run_time = random.between(5s, 25s);
      return 1 + random.below(4);
    case 3:
      job.run_time = random.between(5s, 25s);
      job.checkpoint_bytes = random.chance(0.05) ? random.below(1500 << 10) : 0;
      limits.checkpoints = true;
      limits.checkpoint_every = random.chance(0.5) ? random.between(2s, 5s) : 0s;
      return 1 + random.below(4);
    default:
      job.run_time = random.between(6s, 12s);
      return 4 * std::uint64_t{grid_cpus};
  }
}

void draw_money(Random& random, PlannedJob& job, bool has_floors) {
  JobSpec& spec = job.submission.spec;
  spec.recipe.needs.account = random.pick(Site::accounts);
  if (random.chance(0.25)) {
    // The highest empty an account within the trial.
    spec.bid = Rate::of_credits(
        random.chance(0.15) ? 1e5 : static_cast<double>(random.below(12) + (has_floors ? 1 : 0)));
    return;
  }
  if (!has_floors && random.chance(0.3))
    job.highest_budget = spec.budget = Credits::of(0.02 * random.fraction() + 1e-5);
  if (random.chance(0.2)) job.deadline = random.between(1s, 60s);
}

}  // namespace

PlannedJob draw_job(Random& random, std::size_t number, std::uint32_t grid_cpus, bool has_floors) {
  PlannedJob job{.number = number};
  JobSpec& spec = job.submission.spec;
  const std::uint64_t tasks = draw_shape(random, job, grid_cpus);
  spec.name = std::to_string(number);
  spec.has_lines = random.chance(0.2);
  spec.numbers.append(spec.has_lines ? 1 : random.below(10), spec.has_lines ? 1 : 1 + random.below(3), tasks);
  for (std::uint64_t task = 1; spec.has_lines && task <= tasks; ++task)
    job.submission.lines += line_of(task) + '\n';
  spec.recipe.command = {"work", spec.name, "%{task}", spec.has_lines ? "%{line}" : ""};
  if (random.chance(0.65)) spec.recipe.needs.directory.emplace();
  if (random.chance(0.1)) spec.recipe.needs.requirements.cpus = 2;
  if (random.chance(0.12))
    spec.recipe.limits.memory = spec.recipe.needs.requirements.memory =
        Site::memory_a_node / (2 + random.below(3));
  draw_money(random, job, has_floors);
  if (random.chance(0.2)) spec.output_paths.out = fmt::format("{}-%{{task}}.out", number);
  if (random.chance(0.2)) {
    job.fails_every = 1 + random.below(4);
    job.recovers = random.chance(0.5);
    spec.retries = job.recovers ? 1 : random.below(3);
  }
  if (random.chance(0.08)) spec.max_running = 1 + random.below(3);
  if (random.chance(0.25)) stage_files(random, job);
  return job;
}

void set_directory(PlannedJob& job, const DirectoryIdentity& directory) {
  JobSpec& spec = job.submission.spec;
  spec.directory = directory;
  if (job.submission.workflow) {
    for (Step& step : job.submission.workflow->steps) step.spec.directory = directory;
  }
  if (spec.recipe.runs_in_place()) spec.recipe.needs.directory = directory;
}

std::string output_file(const TaskName& name) {
  return fmt::format("{}/{}-{}.out", Site::shared_directory, name.job, name.task);
}

TaskName name_of(const StartProcess& order) {
  return {std::stoul(order.arguments.at(1)), std::stoul(order.arguments.at(2))};
}

Program program_for(const PlannedJob& job, const RunFacts& facts, std::uint64_t serial) {
  const std::uint64_t task = name_of(facts.order).task;
  Saved saved = facts.checkpoint.empty() ? Saved{} : unpack<Saved>(facts.checkpoint);
  const bool is_first = std::ranges::count(facts.order.environment, "SOUK_ATTEMPT=1") > 0;
  const Duration whole_time = Random(task).between(job.run_time / 2, job.run_time);
  Program program{
      .run_time = std::max<Duration>(whole_time - saved.progress, 1ms),
      .exit_code = job.fails(task) && (is_first || !job.recovers) ? 3 : 0,
      .early_out = fmt::format("{}run {}\n", heading(job, task, facts.order.arguments.at(3)), serial),
      .time_to_stop = Random(serial).between(0s, 300ms)};
  if (job.staged_bytes) program.files = outputs_of(job, task, *facts.workspace);
  saved.log += program.early_out;
  program.out = filler(job.output_bytes, serial);
  program.out += seal(saved.log + program.out);
  if (!job.spec().recipe.limits.checkpoints) return program;
  program.checkpoint = [saved, serial, size = job.checkpoint_bytes](Duration ran) {
    return pack(Saved{saved.progress + ran, saved.log, filler(size, serial)});
  };
  return program;
}

bool is_whole_output(const PlannedJob& job, std::uint64_t task, std::string_view output) {
  const std::string_view body = output.substr(0, output.size() - std::min(output.size(), seal("").size()));
  return body.starts_with(heading(job, task, job.spec().has_lines ? line_of(task) : "")) &&
         output.substr(body.size()) == seal(body);
}

}  // namespace souk::sim
