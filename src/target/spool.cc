#include "src/target/spool.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <cstring>
#include <filesystem>

#include "src/base/errors.h"

namespace xf {
namespace {

[[noreturn]] void Fail(const char* verb) {
  throw HarnessError(fmt::format("cannot {} the memory for large tensors: {}",
                                 verb, std::strerror(errno)));
}

}  // namespace

Spool::Spool() : file_(memfd_create("tensors", MFD_CLOEXEC)) {
  if (!file_.open()) Fail("create");
}

Spool::~Spool() {
  for (const std::string_view mapping : mappings_)
    munmap(const_cast<char*>(mapping.data()), mapping.size());
}

std::string Spool::path() const {
  // In a namespace of processes, getpid() may not be what /proc calls us.
  return fmt::format("/proc/{}/fd/{}",
                     std::filesystem::read_symlink("/proc/self").string(),
                     file_.get());
}

const char* Spool::Map(size_t bytes) {
  if (mappings_.empty() || mappings_.back().size() < bytes) {
    const auto size = static_cast<size_t>(lseek(file_.get(), 0, SEEK_END));
    if (size < bytes)
      throw HarnessError("the worker named a tensor that it did not write");
    void* memory = mmap(nullptr, size, PROT_READ, MAP_SHARED, file_.get(), 0);
    if (memory == MAP_FAILED) Fail("map");
    mappings_.emplace_back(static_cast<const char*>(memory), size);
  }
  return mappings_.back().data();
}

void Spool::Attach(Leaf& leaf) {
  if (auto& bulk = leaf.bulk) bulk->base = Map(bulk->offset + bulk->Bytes());
  if (leaf.float64) Attach(*leaf.float64);
}

void Spool::Attach(Call& call) {
  for (std::vector<Leaf>* leaves :
       {&call.outputs, &call.state, &call.gradients}) {
    for (Leaf& leaf : *leaves) Attach(leaf);
  }
}

void Spool::Attach(EagerRun& eager) {
  for (Calls* calls : {&eager.calls, &eager.fresh, &eager.again}) {
    for (Call& call : *calls) Attach(call);
  }
}

void Spool::Attach(PipelineRun& run) {
  for (Probe& probe : run.probes) {
    Attach(probe.expected);
    Attach(probe.actual);
  }
  for (Calls* calls : {&run.calls, &run.premise, &run.reference}) {
    for (Call& call : *calls) Attach(call);
  }
}

}  // namespace xf
