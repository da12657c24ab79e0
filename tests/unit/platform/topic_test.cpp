#include "platform/net/topic.hpp"

#include <gtest/gtest.h>

#include "platform/net/socket.hpp"
#include "tests/support/inbox.hpp"
#include "tests/support/real_loop.hpp"
#include "tests/support/temporary_directory.hpp"

namespace souk::test {
namespace {

TEST(Topic, CountsSubscribersAndSendsThemWhatTheyAskedFor) {
  const TemporaryDirectory directory;
  const std::string endpoint = "ipc://" + directory / "topic";
  RealLoop loop;
  Inbox publisher;
  Topic topic(endpoint, {}, loop.poller, publisher);
  const auto has_subscribers = [&](std::uint64_t count) {
    return loop.run_until([&] {
      const auto changes = publisher.all<SubscriptionsChanged>();
      return !changes.empty() && changes.back().subscriptions == count;
    });
  };
  {
    std::vector<Bytes> payloads;
    PolledSocket subscriber(zmq::socket_type::sub, loop.poller,
                            [&](Frames& frames) { payloads.push_back(frames.back().to_string()); });
    subscriber.raw().set(zmq::sockopt::subscribe, "price");
    subscriber.raw().connect(endpoint);
    ASSERT_TRUE(has_subscribers(1));
    topic.handle(make_envelope({}, {}, Publish{"weather", "wet"}));
    topic.handle(make_envelope({}, {}, Publish{"price.n1", "7"}));
    ASSERT_TRUE(loop.run_until([&] { return !payloads.empty(); }));
    EXPECT_EQ(payloads, std::vector<Bytes>{"7"});
  }
  EXPECT_TRUE(has_subscribers(0));
}

TEST(Topic, KeepsLittleForASubscriberThatHasStalled) {
  const TemporaryDirectory directory;
  const std::string endpoint = "ipc://" + directory / "topic";
  RealLoop loop;
  Inbox publisher;
  Topic topic(endpoint, {}, loop.poller, publisher);
  std::size_t received = 0;
  bool has_caught_up = false;
  PolledSocket subscriber(zmq::socket_type::sub, loop.poller, [&](Frames& frames) {
    has_caught_up = frames.front().to_string_view() == "fresh";
    received += has_caught_up ? 0 : 1;
  });
  subscriber.raw().set(zmq::sockopt::subscribe, "");
  subscriber.raw().connect(endpoint);
  ASSERT_TRUE(loop.run_until([&] { return !publisher.envelopes.empty(); }));
  const Envelope stale = make_envelope({}, {}, Publish{"stale", Bytes(100, 'x')});
  for (int count = 0; count < 100'000; ++count) topic.handle(stale);
  ASSERT_TRUE(loop.run_until([&] {
    topic.handle(make_envelope({}, {}, Publish{"fresh"}));
    return has_caught_up;
  }));
  // Beyond the topic's own 8,192, the kernel and the subscriber hold some.
  EXPECT_LT(received, 15'000);
}

}  // namespace
}  // namespace souk::test
