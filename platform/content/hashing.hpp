// Works out the name and the checksum of content.
#pragma once

#include <functional>
#include <memory>

#include "platform/content/manifest.hpp"

struct crypto_onetimeauth_poly1305_state;

namespace souk {

/// Poly1305 under a fixed key, which finds damage several times faster than BLAKE2b. It is no defence against
/// forgery, and needs none: nodes trust each other, and a client can spoil only its own account's content.
class Checksum {
 public:
  Checksum();

  void add(std::string_view bytes);
  std::uint64_t length() const { return length_; }
  /// More may be added afterwards.
  std::uint64_t value() const;
  bool fits(const Blob& blob) const { return length_ == blob.size && value() == blob.checksum; }

 private:
  std::shared_ptr<crypto_onetimeauth_poly1305_state> state_;
  std::uint64_t length_ = 0;
};

using Consumer = std::function<void(std::string_view)>;

/// `produce` hands all the content to its consumer, in order.
Blob blob_of(const std::function<void(const Consumer&)>& produce);
Blob blob_of(std::string_view bytes);

}  // namespace souk
