// Changes what an unfinished job pays, without touching its tasks.
#include "tools/cli/commands.hpp"
#include "tools/cli/money_advice.hpp"
#include "tools/client/job_options.hpp"

namespace souk {
namespace {

bool is_about_money(const std::string& option) {
  return option == "bid" || option == "budget" || option == "deadline";
}

int bid(const Arguments& arguments) {
  if (std::ranges::none_of(arguments.options,
                           [](const auto& entry) { return is_about_money(entry.first); })) {
    throw Error(Fault::input, "give a --budget, a --deadline or a --bid");
  }
  Connection connection(directory_of(arguments));
  JobHandle job = JobHandle::named(connection, arguments.operands.front());
  JobSpec spec = job.ask<Spec>(AskSpec{}).spec;
  apply_job_options(arguments, spec);
  job.ask<JobStatus>(Rebid{spec.bid, spec.budget, spec.deadline});
  announce_expectation(job, spec);
  return 0;
}

}  // namespace

Command bid_command() {
  std::vector<Option> options = job_options();
  std::erase_if(options, [](const Option& option) { return !is_about_money(option.name); });
  return {.name = "bid",
          .summary = "Give an unfinished job another budget, deadline or bid",
          .operands = Operands::one,
          .operand_name = "JOB",
          .options = options,
          .footer =
              "Its tasks go on. A budget counts what the job has spent already.\n\nExample:\n  souk bid last "
              "--deadline 18:00",
          .run = bid};
}

}  // namespace souk
