// The PyTorch and TVM under test, as their worker describes them.

#ifndef EXPORTFUZZ_SRC_TARGET_TARGET_H_
#define EXPORTFUZZ_SRC_TARGET_TARGET_H_

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace xf {

// The keys are "python", "torch", "tvm" and other packages.
using Versions = std::map<std::string, std::string>;

// Lines of its Python code, each as a hash of where it is.
using Lines = std::vector<uint32_t>;

struct Target {
  std::string python;    // The interpreter's path.
  std::string libtorch;  // The real path of its libtorch_cpu.so.
  Versions versions;
  // Why each does not work; empty if it does.
  std::map<std::string, std::string> devices;
  std::map<std::string, std::string> pipelines;
  std::vector<std::string> missing_packages;
  // The pipelines that need a package which is installed and fails to import.
  std::set<std::string> broken;
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_TARGET_TARGET_H_
