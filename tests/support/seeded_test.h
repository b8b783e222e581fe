// A fixture for property tests. EXPORTFUZZ_SEED changes the seed.

#ifndef EXPORTFUZZ_TESTS_SUPPORT_SEEDED_TEST_H_
#define EXPORTFUZZ_TESTS_SUPPORT_SEEDED_TEST_H_

#include <gtest/gtest.h>

#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <string>

#include "src/base/random.h"

namespace xf {

inline uint64_t NumberFromEnvironment(const char* name, uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : otherwise;
}

class SeededTest : public testing::Test {
 protected:
  SeededTest() { std::cout << "EXPORTFUZZ_SEED=" << seed_ << std::endl; }

  const uint64_t seed_ = NumberFromEnvironment("EXPORTFUZZ_SEED", 1);
  Random random_{seed_};
};

}  // namespace xf

#endif  // EXPORTFUZZ_TESTS_SUPPORT_SEEDED_TEST_H_
