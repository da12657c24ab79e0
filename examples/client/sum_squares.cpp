// sum-squares RANGES: has the grid square each number of a range such as 1-100, and adds up the answers.
#include <iostream>
#include <souk/client.hpp>
#include <sstream>

int main(int count, char** words) try {
  using namespace souk::client;
  const Job job =
      Grid().submit({"expr", "%{task}", "*", "%{task}"},
                    {{"array", count > 1 ? words[1] : "1-100"}, {"scratch"}, {"time-limit", "1m"}});
  if (job.wait().state != State::done) {
    for (const Task& task : job.tasks()) {
      if (task.state == State::failed) std::cerr << "task " << task.number << ": " << task.detail << '\n';
    }
    return 1;
  }
  std::istringstream squares(job.logs());
  long sum = 0;
  for (long square = 0; squares >> square;) sum += square;
  std::cout << sum << '\n';
} catch (const souk::client::Error& error) {
  std::cerr << error.what() << '\n';
  return static_cast<int>(error.kind());
}
