#include "tools/daemon/batch/batch_command.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "platform/core/descriptor.hpp"
#include "platform/host/kernel_files.hpp"
#include "tools/client/quantities.hpp"
#include "tools/client/spawn.hpp"

namespace souk {
namespace {

constexpr off_t max_batch_output = 64 << 20;
constexpr std::size_t max_last_words = 400;

bool is_overfull(const Descriptor& file) {
  struct stat status {};
  return fstat(file.get(), &status) == 0 && status.st_size > max_batch_output;
}

std::string content_of(const Descriptor& file) {
  lseek(file.get(), 0, SEEK_SET);
  return read_to_end(file.get());
}

std::vector<std::string> environment_for(const BatchCommand& command) {
  Environment environment = command.environment;
  environment.merge(own_environment());
  // The node's own settings are not its pilots', and under the others it would lose track of them.
  std::erase_if(environment, [](const auto& entry) {
    const std::string& name = entry.first;
    return name.starts_with("SOUK_") || name.starts_with("SQUEUE_") || name.starts_with("SINFO_") ||
           name.starts_with("SCANCEL_") || name == "SBATCH_CLUSTERS" || name == "SLURM_CLUSTERS" ||
           name == "SBATCH_ARRAY_INX" || name == "SBATCH_WAIT";
  });
  return assignments_of(environment);
}

}  // namespace

BatchAnswer run_batch_command(const BatchCommand& command, Duration limit,
                              const std::atomic<bool>& is_abandoned) {
  const std::string& program = command.words.front();
  const Descriptor in = file_in_memory(command.input);
  const Descriptor out = file_in_memory("");
  const Descriptor err = file_in_memory("");
  const pid_t child =
      spawn({program, command.words, environment_for(command), {in.get(), out.get(), err.get()}, true});
  const HostClock clock;
  const Instant began = clock.now();
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    const Duration taken = clock.now() - began;
    const bool prints_too_much = is_overfull(out) || is_overfull(err);
    if (taken >= limit || is_abandoned || prints_too_much) {
      kill(-child, SIGKILL);
      waitpid(child, &status, 0);
      throw Error(Fault::operation, prints_too_much ? program + " prints without end"
                                                    : fmt::format("{} did not answer within {}", program,
                                                                  format_duration(limit)));
    }
    std::this_thread::sleep_for(std::min<Duration>(2ms + taken / 10, 100ms));
  }
  BatchAnswer answer{content_of(out), content_of(err)};
  if (status == 0) return answer;
  const std::string said = last_words(answer.out + '\n' + answer.err, 3);
  throw Error(Fault::operation, said.starts_with(program)
                                    ? said
                                    : fmt::format("{} failed{}{}", program, said.empty() ? "" : ": ", said));
}

std::vector<std::vector<std::string>> rows_of(std::string_view text, char separator, std::size_t fields) {
  std::vector<std::vector<std::string>> rows;
  for (std::string_view rest : split_at(text, "\n")) {
    std::vector<std::string> row;
    for (std::size_t end = 0;
         row.size() + 1 < fields && (end = rest.find(separator)) != std::string_view::npos;) {
      row.emplace_back(rest.substr(0, end));
      rest.remove_prefix(end + 1);
    }
    row.emplace_back(rest);
    if (row.size() == fields) rows.push_back(std::move(row));
  }
  return rows;
}

std::string last_words(std::string_view text, std::size_t lines) {
  const std::vector<std::string> all = split_at(text, "\n");
  const auto first = all.end() - static_cast<std::ptrdiff_t>(std::min(lines, all.size()));
  return fmt::format("{}", fmt::join(first, all.end(), "; ")).substr(0, max_last_words);
}

}  // namespace souk
