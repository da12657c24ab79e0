// souk-bench-zeromq: what two processes get from bare CURVE sockets on loopback, for the moves of agents to
// be measured against. Prints the seconds of a round trip with 1 KiB, the bytes a second in 1 MiB
// messages, and the CPU seconds that it takes to send or receive a small one.
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <ctime>
#include <string>
#include <tuple>
#include <zmq.hpp>

namespace {

constexpr int round_trips = 5000;
constexpr int large_messages = 500;
constexpr std::size_t small = 1 << 10;
constexpr std::size_t large = 1 << 20;

using Text = std::array<char, 64>;

/// Answers small messages, and ends at an empty one.
[[noreturn]] void echo(const Text& secret_key, int endpoint_pipe) {
  {
    zmq::context_t context;
    zmq::socket_t socket(context, zmq::socket_type::dealer);
    socket.set(zmq::sockopt::curve_server, true);
    socket.set(zmq::sockopt::curve_secretkey, secret_key.data());
    socket.bind("tcp://127.0.0.1:0");
    const std::string endpoint = socket.get(zmq::sockopt::last_endpoint);
    std::ignore = write(endpoint_pipe, endpoint.data(), endpoint.size());
    for (zmq::message_t message; socket.recv(message) && !message.empty();) {
      if (message.size() == small) socket.send(message, zmq::send_flags::none);
    }
  }
  _exit(0);
}

template <class Action>
double seconds_of(const Action& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

int main() try {
  Text public_key{};
  Text secret_key{};
  std::array<int, 2> ends{};
  if (zmq_curve_keypair(public_key.data(), secret_key.data()) != 0 || pipe(ends.data()) != 0) return 1;
  if (fork() == 0) echo(secret_key, ends[1]);
  close(ends[1]);
  Text endpoint{};
  if (read(ends[0], endpoint.data(), endpoint.size() - 1) <= 0) return 1;

  zmq::context_t context;
  zmq::socket_t socket(context, zmq::socket_type::dealer);
  socket.set(zmq::sockopt::curve_serverkey, public_key.data());
  socket.set(zmq::sockopt::curve_publickey, public_key.data());
  socket.set(zmq::sockopt::curve_secretkey, secret_key.data());
  socket.set(zmq::sockopt::sndhwm, 16);
  socket.connect(endpoint.data());
  const std::string bytes(large, 'x');
  const auto round_trip = [&] {
    zmq::message_t answer;
    socket.send(zmq::buffer(bytes, small));
    std::ignore = socket.recv(answer);
  };
  round_trip();
  const std::clock_t began = std::clock();
  const double trips = seconds_of([&] {
    for (int trip = 0; trip < round_trips; ++trip) round_trip();
  });
  const double cpu_a_packet = static_cast<double>(std::clock() - began) / CLOCKS_PER_SEC / round_trips / 2;
  const double stream = seconds_of([&] {
    for (int message = 0; message < large_messages; ++message) socket.send(zmq::buffer(bytes));
    round_trip();
  });
  socket.send(zmq::message_t(), zmq::send_flags::none);
  wait(nullptr);
  std::printf("%g %g %g\n", trips / round_trips, static_cast<double>(large) * large_messages / stream,
              cpu_a_packet);
} catch (const zmq::error_t& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
