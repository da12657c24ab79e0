#include <gtest/gtest.h>

#include "platform/core/log.hpp"
#include "platform/process/lodging.hpp"
#include "tests/support/echo_peer.hpp"
#include "tests/support/shared_nursery.hpp"
#include "tests/support/temporary_directory.hpp"

namespace souk::test {

Nursery& shared_nursery() {
  static const TemporaryDirectory directory;
  static Nursery nursery(directory / "scratch", Privacy({directory.path()}));
  return nursery;
}

}  // namespace souk::test

int main(int count, char** arguments) {
  souk::serve_if_lodged(count, arguments);
  souk::set_log_threshold(souk::Severity::silent);
  if (count == 2 && arguments[1] == souk::test::echo_peer_flag) return souk::test::serve_as_echo_peer();
  souk::test::shared_nursery();
  testing::InitGoogleTest(&count, arguments);
  return RUN_ALL_TESTS();
}
