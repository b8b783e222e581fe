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

// A function of its Python code.
struct TargetFunction {
  std::string name;  // It has the form "torch/export/_trace.py:Class.method".
  std::string file;
  int line = 0;  // The statements outside all functions have 0.
  // Some of the words of its heading, and fewer of those around it, name ops
  // that reach it.
  std::vector<std::string> names;
  std::vector<std::string> words;
  // If there are any, it is reached only when one of them runs.
  std::vector<int> changed_lines;
};

struct Target {
  std::string python;    // The interpreter's path.
  std::string libtorch;  // The real path of its libtorch_cpu.so.
  // The library of the simulated device, if the worker has loaded one.
  std::string sim_library;
  Versions versions;
  // Why each does not work; empty if it does.
  std::map<std::string, std::string> devices;
  std::map<std::string, std::string> pipelines;
  std::vector<size_t> free_gpu_megabytes;  // Each visible GPU has a figure.
  std::vector<std::string> missing_packages;
  // The pipelines that need a package which is installed and fails to import.
  std::set<std::string> broken;
};

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_TARGET_TARGET_H_
