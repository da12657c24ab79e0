// Runs one suite of tests against the real and the virtual version of an interface.
#pragma once

#include <gtest/gtest.h>

#include <memory>

namespace souk::test {

template <class Rig>
class Contract : public testing::TestWithParam<std::unique_ptr<Rig> (*)()> {
 protected:
  std::unique_ptr<Rig> rig = this->GetParam()();
};

template <class Rig, class Version>
std::unique_ptr<Rig> make_rig() {
  return std::make_unique<Version>();
}

}  // namespace souk::test

#define SOUK_CONTRACT(Suite, make_real, make_virtual)                             \
  INSTANTIATE_TEST_SUITE_P(Both, Suite, testing::Values(make_real, make_virtual), \
                           [](const auto& version) { return version.index == 0 ? "Real" : "Virtual"; })
