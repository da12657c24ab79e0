#include "tools/cli/completion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "tools/cli/commands.hpp"
#include "tools/cli/output.hpp"
#include "tools/cli/prompt_answer.hpp"
#include "tools/client/job_search.hpp"

namespace souk {
namespace {

constexpr Duration completion_patience = 2s;
constexpr std::size_t jobs_offered = 100;

/// The word being typed, and what could become of it.
class Candidates {
 public:
  explicit Candidates(std::string typed) : typed_(std::move(typed)) {}

  /// What follows is the value in `--option=VALUE`.
  void keep_prefix(std::size_t length) { prefix_ = typed_.substr(0, length); }
  void let_shell_offer(const char* kind) { shell_offers_ = kind; }
  void add(const std::string& word, std::string_view description = "") {
    if ((prefix_ + word).starts_with(typed_))
      lines_ += fmt::format("{}{}\t{}\n", prefix_, word, printable(description));
  }
  std::string text() const { return shell_offers_ + '\n' + lines_; }

 private:
  std::string typed_;
  std::string prefix_;
  std::string shell_offers_ = "nothing";
  std::string lines_;
};

/// What the words before the last have settled.
struct LineSoFar {
  const Command* command = nullptr;
  std::vector<Option> options = {directory_option()};
  Arguments given;
  /// The option whose value comes next.
  std::optional<Option> awaiting;
  bool options_have_ended = false;

  std::optional<Option> option_in(const std::string& word) const {
    if (options_have_ended || !word.starts_with("--")) return std::nullopt;
    const auto found = std::ranges::find(options, word.substr(2, word.find('=') - 2), &Option::name);
    return found == options.end() ? std::nullopt : std::optional(*found);
  }

  void take(const std::string& word) {
    const std::size_t equals = word.find('=');
    if (const std::optional<Option> valued = std::exchange(awaiting, std::nullopt)) {
      given.options[valued->name] = {word};
    } else if (const std::optional<Option> option = option_in(word)) {
      given.options[option->name] = {equals == std::string::npos ? "" : word.substr(equals + 1)};
      if (!option->value.empty() && equals == std::string::npos) awaiting = option;
    } else if (word == "--" && !options_have_ended) {
      options_have_ended = true;
    } else {
      given.operands.push_back(word);
      options_have_ended |= command != nullptr && command->operands == Operands::program;
    }
  }
};

bool names_a_path(std::string_view placeholder) {
  return std::ranges::any_of(std::array{"FILE", "PATH", "DIR", "."},
                             [&](const char* sign) { return placeholder.find(sign) != std::string::npos; });
}

void add_jobs(Connection& connection, Candidates& candidates) {
  const std::vector<JobStatus> jobs = gather_jobs(connection, [](const std::string& /*trouble*/) {});
  for (std::size_t index = jobs.size() - std::min(jobs.size(), jobs_offered); index < jobs.size(); ++index)
    candidates.add(job_label(connection, jobs[index].job), jobs[index].name);
}

void add_nodes(Connection& connection, Candidates& candidates) {
  for (const auto& [node, member] : connection.roster().members()) {
    if (!member.removed) candidates.add(member.name, member.group);
  }
}

/// Goes by what the help calls the value: JOB, NODE, some kind of file, or choices such as pool|strict.
int complete_value(const std::string& placeholder, const Arguments& given, Candidates candidates) {
  if (names_a_path(placeholder)) candidates.let_shell_offer("files");
  std::istringstream alternatives(placeholder.substr(0, placeholder.find(' ')));
  for (std::string choice; std::getline(alternatives, choice, '|');) {
    if (std::islower(static_cast<unsigned char>(choice.front())) != 0) candidates.add(choice);
  }
  const bool is_job = placeholder.starts_with("JOB");
  if (is_job) candidates.add("last", "your newest job");
  if (is_job || placeholder == "NODE") {
    const auto ask_the_grid = [&] {
      Candidates all = candidates;
      Connection connection(directory_of(given));
      (is_job ? add_jobs : add_nodes)(connection, all);
      return all.text();
    };
    answer_within(completion_patience, ask_the_grid, candidates.text());
  }
  print(candidates.text());
  return 0;
}

bool takes_another_operand(const Command& command, const Arguments& given) {
  return takes_many_operands(command) || (command.operands != Operands::none && given.operands.empty());
}

int complete_word(const std::vector<Command>& commands, const LineSoFar& line, const std::string& typed) {
  Candidates candidates(typed);
  if (line.awaiting) return complete_value(line.awaiting->value, line.given, candidates);
  if (const auto option = line.option_in(typed); option && typed.find('=') != std::string::npos) {
    candidates.keep_prefix(typed.find('=') + 1);
    return complete_value(option->value, line.given, candidates);
  }
  if (typed.starts_with('-') && !line.options_have_ended) {
    for (const Option& option : line.options) {
      if (!option.help.empty() && (option.repeats || !line.given.has(option.name)))
        candidates.add("--" + option.name, option.help);
    }
    candidates.add("--help", "Show the help");
    if (line.command == nullptr) candidates.add("--version", "Print the release");
  } else if (line.command == nullptr) {
    for (const Command& command : commands) candidates.add(command.name, command.summary);
  } else if (line.command->operands == Operands::program) {
    candidates.let_shell_offer(line.options_have_ended && line.given.operands.empty() ? "programs" : "files");
  } else if (takes_another_operand(*line.command, line.given)) {
    return complete_value(line.command->operand_name, line.given, candidates);
  }
  print(candidates.text());
  return 0;
}

}  // namespace

int print_completions(const std::vector<Command>& commands, std::vector<std::string> words) {
  if (words.empty()) words.emplace_back();
  LineSoFar line;
  for (auto word = words.begin(); word + 1 != words.end(); ++word) {
    const auto command = std::ranges::find(commands, *word, &Command::name);
    if (line.command != nullptr || line.awaiting || command == commands.end()) {
      line.take(*word);
    } else if (command->operands == Operands::unparsed) {
      // The program that it hands over to knows its own commands.
      *word = complete_flag;
      return command->run({.operands = {word, words.end()}});
    } else {
      line.command = &*command;
      line.options.insert(line.options.begin(), command->options.begin(), command->options.end());
      line.given.operands.clear();
    }
  }
  return complete_word(commands, line, words.back());
}

}  // namespace souk
