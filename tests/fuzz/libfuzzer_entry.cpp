// Hands libFuzzer the target that $SOUK_FUZZ_TARGET names. Without one, the program writes each target's
// seeds into a folder of that name, in the current directory.
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "platform/core/log.hpp"
#include "tests/fuzz/targets.hpp"

namespace {

bool (*chosen_check)(std::string_view input) = nullptr;

void write_seeds(const souk::fuzz::Target& target) {
  std::filesystem::create_directories(target.name);
  for (std::size_t index = 0; index < target.seeds.size(); ++index) {
    std::ofstream(fmt::format("{}/seed-{}", target.name, index), std::ios::binary) << target.seeds[index];
  }
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  souk::set_log_threshold(souk::Severity::silent);
  const std::vector<souk::fuzz::Target> targets = souk::fuzz::all_targets();
  const char* const name = std::getenv("SOUK_FUZZ_TARGET");
  if (name == nullptr) {
    std::ranges::for_each(targets, write_seeds);
    std::exit(0);
  }
  const auto chosen = std::ranges::find(targets, name, &souk::fuzz::Target::name);
  if (chosen == targets.end()) {
    fmt::print(stderr, "there is no fuzz target {}\n", name);
    std::exit(2);
  }
  chosen_check = chosen->check;
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  chosen_check({data, size});
  return 0;
}
