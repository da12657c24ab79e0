#include "tools/dashboard/http_server.hpp"

#include <atomic>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <memory>
#include <optional>
#include <thread>

#include "platform/core/error.hpp"

namespace souk::dashboard {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;
using Executor = asio::io_context::executor_type;
using Socket = asio::basic_stream_socket<tcp, Executor>;

constexpr int max_connections = 256;
constexpr std::size_t handler_threads = 16;
/// For a request to come and its answer to be taken.
constexpr std::chrono::seconds exchange_timeout{30};
constexpr std::chrono::milliseconds pause_after_failure{100};

/// All but the handlers runs on the one thread of `events`.
struct Server {
  HttpHandler handler;
  asio::io_context events{1};
  asio::basic_socket_acceptor<tcp, Executor> acceptor{events.get_executor()};
  asio::thread_pool handlers{handler_threads};
  std::atomic<int> connections = 0;
};

class Session : public std::enable_shared_from_this<Session> {
 public:
  Session(Server& server, Socket socket)
      : server_(server), socket_(std::move(socket)), timer_(server.events) {
    ++server_.connections;
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { --server_.connections; }

  /// The parser refuses headers of more than 8 KiB.
  void read() {
    timer_.expires_after(exchange_timeout);
    timer_.async_wait([weak = weak_from_this()](error_code cancelled) {
      if (const auto self = weak.lock(); self && !cancelled) self->socket_.close(cancelled);
    });
    http::async_read_header(socket_, buffer_, parser_.emplace(),
                            [self = shared_from_this()](error_code failure, std::size_t /*bytes*/) {
                              if (!failure) asio::post(self->server_.handlers, [self] { self->answer(); });
                            });
  }

 private:
  void answer() {
    const http::request<http::empty_body>& request = parser_->get();
    HttpResponse answer = server_.handler(
        {std::string(request.method_string()), std::string(request.target()),
         std::string(request[http::field::host]), std::string(request[http::field::authorization])});
    response_ = {static_cast<http::status>(answer.status), request.version(), std::move(answer.body)};
    for (const auto& [name, value] : answer.headers) response_.set(name, value);
    // A body that was never read would be taken for the next request.
    response_.keep_alive(request.keep_alive() && parser_->is_done());
    response_.prepare_payload();
    if (request.method() == http::verb::head) response_.body().clear();
    asio::post(server_.events, [self = shared_from_this()] { self->write(); });
  }

  void write() {
    http::async_write(socket_, response_,
                      [self = shared_from_this()](error_code failure, std::size_t /*bytes*/) {
                        if (!failure && self->response_.keep_alive()) self->read();
                      });
  }

  Server& server_;
  Socket socket_;
  asio::steady_timer timer_;
  boost::beast::flat_buffer buffer_;
  std::optional<http::request_parser<http::empty_body>> parser_;
  http::response<http::string_body> response_;
};

void accept_next(Server& server) {
  server.acceptor.async_accept([&server](error_code failure, Socket socket) {
    if (failure) {
      std::this_thread::sleep_for(pause_after_failure);
    } else if (server.connections < max_connections) {
      socket.set_option(tcp::no_delay(true), failure);
      std::make_shared<Session>(server, std::move(socket))->read();
    }
    accept_next(server);
  });
}

}  // namespace

std::uint16_t serve_http(std::uint16_t port, HttpHandler handler) try {
  // Never destroyed, since its threads run until the program ends.
  static auto* const server = new Server{std::move(handler)};
  server->acceptor = {server->events.get_executor(), tcp::endpoint(asio::ip::address_v4::loopback(), port)};
  const std::uint16_t chosen = server->acceptor.local_endpoint().port();
  accept_next(*server);
  std::thread([] { server->events.run(); }).detach();
  return chosen;
} catch (const boost::system::system_error& error) {
  throw Error(Fault::operation, "cannot listen on port " + std::to_string(port) + ": " +
                                    error.code().message() + "; choose another with --port");
}

}  // namespace souk::dashboard
