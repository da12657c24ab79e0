#include "platform/content/hashing.hpp"

#include <sodium/core.h>
#include <sodium/crypto_generichash.h>
#include <sodium/crypto_onetimeauth_poly1305.h>

#include <tuple>

namespace souk {
namespace {

constexpr std::string_view checksum_key =
    "\x9e\x37\x79\xb9\x7f\x4a\x7c\x15\xf3\x9c\xc0\x60\x5c\xed\xc8\x34"
    "\x10\x82\x27\x6b\xf3\xa2\x72\x51\xf8\x6c\x6a\x11\xd0\xc1\x8e\x95";
static_assert(checksum_key.size() == crypto_onetimeauth_poly1305_KEYBYTES);

const unsigned char* bytes_of(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

}  // namespace

Checksum::Checksum() : state_(std::make_shared<crypto_onetimeauth_poly1305_state>()) {
  // Chooses the code for this processor, which must not change once a sum has begun.
  std::ignore = sodium_init();
  crypto_onetimeauth_poly1305_init(state_.get(), bytes_of(checksum_key));
}

void Checksum::add(std::string_view bytes) {
  crypto_onetimeauth_poly1305_update(state_.get(), bytes_of(bytes), bytes.size());
  length_ += bytes.size();
}

std::uint64_t Checksum::value() const {
  crypto_onetimeauth_poly1305_state copy = *state_;
  std::array<std::uint64_t, 2> tag{};
  crypto_onetimeauth_poly1305_final(&copy, reinterpret_cast<unsigned char*>(tag.data()));
  return tag[0] ^ tag[1];
}

Blob blob_of(const std::function<void(const Consumer&)>& produce) {
  Blob blob;
  Checksum checksum;
  crypto_generichash_state state;
  crypto_generichash_init(&state, nullptr, 0, sizeof blob.hash);
  produce([&](std::string_view bytes) {
    crypto_generichash_update(&state, bytes_of(bytes), bytes.size());
    checksum.add(bytes);
  });
  if (checksum.length() == 0) return {};
  crypto_generichash_final(&state, reinterpret_cast<unsigned char*>(blob.hash.data()), sizeof blob.hash);
  blob.size = checksum.length();
  blob.checksum = checksum.value();
  return blob;
}

Blob blob_of(std::string_view bytes) {
  return blob_of([&](const Consumer& consume) { consume(bytes); });
}

}  // namespace souk
