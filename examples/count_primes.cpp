// Counts the primes in one segment of the number line. Segments are independent, so each can be a task:
//
//   souk run --array 1-10 -- build/bin/count-primes %{task} 100000000
#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <iostream>
#include <string_view>
#include <vector>

namespace {

constexpr std::uint64_t highest_end = 1'000'000'000'000'000;
/// Small enough to stay in the processor's cache.
constexpr std::uint64_t block_size = 1 << 18;

std::vector<std::uint64_t> odd_primes_up_to(std::uint64_t limit) {
  std::vector<bool> is_composite(limit + 1);
  std::vector<std::uint64_t> primes;
  for (std::uint64_t number = 3; number <= limit; number += 2) {
    if (is_composite[number]) continue;
    primes.push_back(number);
    for (std::uint64_t multiple = number * number; multiple <= limit; multiple += number) {
      is_composite[multiple] = true;
    }
  }
  return primes;
}

/// The sieve of Eratosthenes over the odd numbers from `begin` up to, but without, `end`.
std::uint64_t count_odd_primes(std::uint64_t begin, std::uint64_t end,
                               const std::vector<std::uint64_t>& divisors) {
  const std::uint64_t first = std::max<std::uint64_t>(begin | 1, 3);
  if (first >= end) return 0;
  std::vector<char> is_prime((end - first + 1) / 2, 1);
  for (const std::uint64_t divisor : divisors) {
    const std::uint64_t odd_factor = std::max(divisor, (first + divisor - 1) / divisor) | 1;
    for (std::uint64_t multiple = odd_factor * divisor; multiple < end; multiple += 2 * divisor) {
      is_prime[(multiple - first) / 2] = 0;
    }
  }
  return std::ranges::count(is_prime, 1);
}

std::uint64_t count_primes(std::uint64_t begin, std::uint64_t end) {
  const auto divisors = odd_primes_up_to(static_cast<std::uint64_t>(std::sqrt(end)) + 1);
  std::uint64_t count = begin <= 2 && 2 < end ? 1 : 0;
  for (std::uint64_t block = begin; block < end; block += block_size) {
    count += count_odd_primes(block, std::min(block + block_size, end), divisors);
  }
  return count;
}

/// Zero if the text is not a number.
std::uint64_t number_in(std::string_view text) {
  std::uint64_t number = 0;
  return std::from_chars(text.begin(), text.end(), number).ptr == text.end() ? number : 0;
}

}  // namespace

int main(int count, char** arguments) {
  const std::uint64_t segment = count == 3 ? number_in(arguments[1]) : 0;
  const std::uint64_t length = count == 3 ? number_in(arguments[2]) : 0;
  if (segment == 0 || length == 0 || segment > highest_end / length) {
    std::cerr << "usage: count-primes SEGMENT LENGTH\n"
                 "Segment 1 is the first LENGTH numbers from 0, segment 2 the next, and so on up to 10^15.\n";
    return 2;
  }
  std::cout << count_primes((segment - 1) * length, segment * length) << '\n';
}
