// CURVE key pairs.
#pragma once

#include "platform/membership/roster.hpp"

namespace souk {

struct KeyPair {
  KeyText public_key;
  KeyText secret_key;

  SOUK_FIELDS(public_key, secret_key)
};

KeyPair generate_key_pair();
/// Throws DecodeError if that is not a key.
KeyPair key_pair_of(const KeyText& secret_key);

}  // namespace souk
