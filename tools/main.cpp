#include "platform/process/lodging.hpp"
#include "tools/cli/commands.hpp"
#include "tools/daemon/guest_process.hpp"

int main(int count, char** words) {
  souk::serve_if_lodged(count, words);
  souk::serve_if_guest_process(count, words);
  return souk::run_command_line(
      "souk", "Souk runs your commands on a grid of machines that has no central scheduler.",
      souk::all_commands(), {words + 1, words + count});
}
