#include "tools/cli/command_line.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <CLI/CLI.hpp>

#include "platform/core/error.hpp"
#include "platform/core/version.hpp"
#include "tools/cli/completion.hpp"
#include "tools/cli/manual.hpp"
#include "tools/cli/output.hpp"

namespace souk {
namespace {

void add_option(CLI::App& parser, const Option& option) {
  CLI::Option* added = option.value.empty() ? parser.add_flag("--" + option.name)->disable_flag_override()
                                            : parser.add_option("--" + option.name)->type_name(option.value);
  added->description(option.help);
  // Repeats are judged after parsing, for the sake of a plainer message.
  added->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  if (option.help.empty()) added->group("");
}

std::string operand_usage(const Command& command) {
  switch (command.operands) {
    case Operands::none:
    case Operands::unparsed:
      return "";
    case Operands::any:
      return fmt::format(" [{}...]", command.operand_name);
    case Operands::at_most_one:
      return fmt::format(" [{}]", command.operand_name);
    case Operands::several:
      return fmt::format(" {}...", command.operand_name);
    default:
      return ' ' + command.operand_name;
  }
}

class HelpFormatter final : public CLI::Formatter {
 public:
  explicit HelpFormatter(std::string usage) : usage_(std::move(usage)) { column_width(26); }
  std::string make_usage(const CLI::App* /*parser*/, std::string /*name*/) const override {
    return "\nUsage: " + usage_ + '\n';
  }

 private:
  std::string usage_;
};

void print_overview(const std::string& program, const std::string& summary,
                    const std::vector<Command>& commands) {
  std::string text = fmt::format("{}\n\nUsage: {} [--dir DIR] COMMAND [OPTIONS]\n", summary, program);
  for (std::size_t index = 0; index < commands.size(); ++index) {
    const Command& command = commands[index];
    if (index == 0 || command.group != commands[index - 1].group)
      text += fmt::format("\n{}:\n", command.group);
    text += fmt::format("  {:<9} {}\n", command.name, command.summary);
  }
  print(text + fmt::format("\n`{} COMMAND --help` tells more.\n", program));
}

void check_operands(const Command& command, const std::vector<std::string>& operands) {
  const bool may_have_none = command.operands == Operands::none ||
                             command.operands == Operands::at_most_one || command.operands == Operands::any;
  const std::size_t most = command.operands == Operands::none ? 0 : 1;
  if (!takes_many_operands(command) && operands.size() > most)
    throw CLI::ValidationError(fmt::format("did not expect '{}'", operands[most]));
  if (operands.empty() && !may_have_none) {
    throw CLI::ValidationError(fmt::format("{} needs {}", command.name, command.operand_name));
  }
}

/// Nothing if help was asked for, and has been given.
std::optional<Arguments> parse(const std::string& name, const Command& command,
                               std::vector<std::string> words) try {
  CLI::App parser(command.summary + '.', name);
  parser.formatter(std::make_shared<HelpFormatter>(usage_of(name, command)));
  parser.footer(command.footer);
  parser.set_help_flag("-h,--help", "Show this help");
  std::vector<Option> options = command.options;
  options.push_back(directory_option());
  for (const Option& option : options) add_option(parser, option);
  // A program's own words are never shown to the parser, which gives brackets and dashes a meaning.
  const auto dashes = std::ranges::find(words, "--");
  const std::vector<std::string> verbatim(dashes, words.end());
  std::vector<std::string> reversed(std::make_reverse_iterator(dashes), words.rend());
  parser.allow_extras()->prefix_command(command.operands == Operands::program);
  try {
    parser.parse(reversed);
  } catch (const CLI::CallForHelp&) {
    print(parser.help());
    return std::nullopt;
  } catch (const CLI::ArgumentMismatch& error) {
    const std::string_view complaint = error.what();
    if (!complaint.ends_with(" missing")) throw;
    throw CLI::ValidationError(fmt::format("{} needs a value", complaint.substr(0, complaint.find(':'))));
  }
  Arguments arguments{.operands = parser.remaining()};
  for (const std::string& word : arguments.operands) {
    if (word.size() > 1 && word.front() == '-') throw CLI::ValidationError("there is no option " + word);
    if (command.operands == Operands::program) break;
  }
  const bool dashes_belong_to_program = command.operands == Operands::program && !arguments.operands.empty();
  if (!verbatim.empty()) {
    arguments.operands.insert(arguments.operands.end(), verbatim.begin() + (dashes_belong_to_program ? 0 : 1),
                              verbatim.end());
  }
  // An agent stands in for the program, and may do without arguments.
  const CLI::Option* agent = parser.get_option_no_throw("--agent");
  if (agent == nullptr || agent->empty()) check_operands(command, arguments.operands);
  for (const Option& option : options) {
    const CLI::Option* given = parser.get_option("--" + option.name);
    if (given->count() > 1 && !option.repeats)
      throw CLI::ValidationError(fmt::format("--{} is given twice", option.name));
    if (given->count() > 0) arguments.options[option.name] = given->results();
  }
  return arguments;
} catch (const CLI::Error& error) {
  throw Error(Fault::input, fmt::format("{}; see `{} --help`", error.what(), name));
}

/// Otherwise the next file or socket to be opened would be taken for a standard stream.
void fill_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // Read-only, so that output which has nowhere to go still fails.
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
}

int dispatch_command(const std::string& program, const std::string& summary,
                     const std::vector<Command>& commands, std::vector<std::string> words) {
  // --dir may stand before the command.
  const std::size_t position = words.empty()                    ? 0
                               : words[0] == "--dir"            ? 2
                               : words[0].starts_with("--dir=") ? 1
                                                                : 0;
  if (position >= words.size()) {
    if (!words.empty())
      throw Error(Fault::input, fmt::format("no command was given; see `{} --help`", program));
    print_overview(program, summary, commands);
    return static_cast<int>(Fault::input);
  }
  std::string name = words[position];
  words.erase(words.begin() + static_cast<std::ptrdiff_t>(position));
  if (name == "help" && position < words.size()) name = std::exchange(words[position], "--help");
  if (name == "help" || name == "--help" || name == "-h") {
    print_overview(program, summary, commands);
    return 0;
  }
  if (name == "--version") {
    print(fmt::format("souk {}\n", release_version));
    return 0;
  }
  if (name == complete_flag) return print_completions(commands, std::move(words));
  if (name == "--manual") {
    print(manual_page(program, summary, commands));
    return 0;
  }
  const auto command = std::ranges::find(commands, name, &Command::name);
  if (command == commands.end())
    throw Error(Fault::input, fmt::format("there is no command '{}'; see `{} --help`", name, program));
  if (command->operands == Operands::unparsed) return command->run({.operands = std::move(words)});
  const std::optional<Arguments> arguments = parse(program + ' ' + name, *command, std::move(words));
  return arguments ? command->run(*arguments) : 0;
}

}  // namespace

Option directory_option() {
  return {"dir", "DIR", "The state directory (default: $SOUK_DIR, else ~/.local/state/souk/HOST)"};
}

bool takes_many_operands(const Command& command) {
  return command.operands == Operands::several || command.operands == Operands::any ||
         command.operands == Operands::program;
}

std::string usage_of(const std::string& name, const Command& command) {
  return fmt::format("{} [OPTIONS]{}", name, operand_usage(command));
}

int run_command_line(const std::string& program, const std::string& summary,
                     const std::vector<Command>& commands, std::vector<std::string> words) try {
  fill_closed_streams();
  return dispatch_command(program, summary, commands, std::move(words));
} catch (const Error& error) {
  notice(error.what());
  return static_cast<int>(error.fault());
} catch (const std::exception& error) {
  notice(error.what());
  return static_cast<int>(Fault::operation);
}

}  // namespace souk
