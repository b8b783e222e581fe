#include "src/model/outline.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "src/base/text.h"

namespace xf {
namespace {

// Each of the statements takes the value before it, and the first a buffer.
Outline Chain(int length) {
  Outline outline;
  for (int i = 0; i <= length; ++i) {
    const std::string data = fmt::format("torch.ones({})", i);
    outline.values.push_back(
        {i == 0 ? "buffer" : "input", i == 0 ? 2 : 1, {data, data}, {}});
    if (i < length)
      outline.statements.push_back(
          {"", fmt::format("${0}$.op{0}()", i), {i + 1}});
  }
  return outline;
}

auto Holding(const std::vector<std::string>& parts) {
  return [=](const Outline& outline) {
    return std::ranges::all_of(parts, [&](const std::string& part) {
      return Contains(PrintModule(outline), part);
    });
  };
}

TEST(OutlineTest, ADroppedResultBecomesAnInput) {
  EXPECT_EQ(PrintModule(Minimize(Chain(100), Holding({".op17(", ".op18("}))),
            "import torch\n\n\n"
            "class M(torch.nn.Module):\n"
            "    def forward(self, x0):\n"
            "        v0 = x0.op17()\n"
            "        v1 = v0.op18()\n"
            "        return v1\n\n\n"
            "def inputs():\n"
            "    return (torch.ones(17),)\n");
}

TEST(OutlineTest, StateStaysOnlyAsFarAsTheFaultNeedsIt) {
  const std::string kept = PrintModule(Minimize(Chain(9), Holding({"Buffer"})));
  EXPECT_TRUE(Contains(kept, "self.b0 = torch.nn.Buffer(torch.ones(0))"));
  EXPECT_FALSE(Contains(PrintModule(Minimize(Chain(9), Holding({".op0("}))),
                        "__init__"));
}

TEST(OutlineTest, WhatNeverFailsGivesNothing) {
  EXPECT_TRUE(Minimize(Chain(50), Holding({"absent"})).statements.empty());
}

}  // namespace
}  // namespace xf
