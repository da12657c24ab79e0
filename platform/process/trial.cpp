#include "platform/process/trial.hpp"

#include "platform/process/channel.hpp"
#include "platform/process/ending.hpp"

namespace souk {

std::string try_guest(Nursery& nursery, const CheckPaths& request) try {
  Poller poller;
  std::optional<std::string> problem;
  Channel keeper(
      nursery.make_keeper(), poller,
      [&](const Frame& frame) {
        if (frame.last) problem = unpack<ProcessEnded>(frame.body).result.detail;
      },
      [&] { problem = keeper_was_killed; });
  const StartProcess order{.arguments = {"true"},
                           .directory = request.directory ? request.directory->path : "",
                           .discard = {true, true},
                           .persona = request.persona,
                           .paths = request.paths};
  keeper.send({StartProcess::type, pack(order)});
  while (!problem) poller.wait(never);
  return problem->substr(problem->starts_with(refusal_subject) ? refusal_subject.size() : 0);
} catch (const Error& error) {
  return error.what();
}

}  // namespace souk
