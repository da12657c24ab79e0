// tour STATE_DIRECTORY: makes each call of the client library, and prints what came of it.
#include <iostream>
#include <souk/client.hpp>

using namespace souk::client;

namespace {

void show_error(const std::function<void()>& call) {
  try {
    call();
    std::cout << "no error\n";
  } catch (const Error& error) {
    std::cout << static_cast<int>(error.kind()) << ' ' << error.what() << '\n';
  }
}

}  // namespace

int main(int /*count*/, char** words) {
  const Grid grid(words[1]);
  const Job array = grid.submit({"sh", "-c", "echo $WORD %{task}; echo oops >&2; exit %{task}"},
                                {{"array", "0,3"}, {"env", "WORD=task"}, {"name", "pair"}});
  const Status ended = array.wait();
  std::cout << array.id() << ' ' << ended.name << ' ' << (ended.state == State::failed) << ' '
            << ended.tasks.done << ' ' << ended.tasks.failed << '\n';
  for (const Task& task : array.tasks())
    std::cout << task.number << ' ' << task.node << ' ' << task.exit_code.value() << " (" << task.reason
              << ")\n";
  std::cout << grid.job("last").logs() << array.logs(Stream::err, 3);

  grid.submit({"cp", "in.txt", "out.txt"}, {{"stage-in", "in.txt"}, {"stage-out", "out.txt"}}).wait();

  const Job flow = grid.submit({"flow.toml"});
  flow.wait();
  for (const Task& task : flow.tasks()) std::cout << task.name << '\n';

  const Job sleeper = grid.submit({"sleep", "1000"}, {{"scratch"}});
  std::cout << "ended " << sleeper.wait_for(std::chrono::milliseconds(10)).has_ended << '\n';
  sleeper.cancel();
  std::cout << "cancelled " << (sleeper.wait().state == State::cancelled) << '\n';

  show_error([&] { grid.submit({}); });
  show_error([&] { grid.submit({"true"}, {{"colour", "red"}}); });
  show_error([&] { grid.submit({"true"}, {{"cpus"}}); });
  show_error([&] { grid.submit({"true"}, {{"mem", "4"}}); });
  show_error([&] { grid.submit({"flow.toml"}, {{"array", "1-2"}}); });
  show_error([&] { grid.job("99"); });
  show_error([&] { Grid("nowhere"); });
}
