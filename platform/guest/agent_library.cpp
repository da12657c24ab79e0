#include "platform/guest/agent_library.hpp"

#include <dlfcn.h>
#include <elf.h>
#include <fmt/core.h>

#include <cstring>
#include <filesystem>
#include <map>

#include "platform/core/descriptor.hpp"

namespace souk {
namespace {

/// The fields that matter here lie in the same places in a 32-bit file.
Elf64_Ehdr header_of(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!file) throw Error(Fault::input, fmt::format("cannot read {}: {}", path, errno_text(errno)));
  Elf64_Ehdr header{};
  if (read(file.get(), &header, sizeof header) != sizeof header ||
      std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) {
    throw Error(Fault::input, path + " is not a shared library; build the agent as docs/agents.md shows");
  }
  return header;
}

template <class Result>
Result call(void* library, const char* function, const std::string& path) {
  void* const address = dlsym(library, function);
  if (address == nullptr) throw Error(Fault::input, path + " holds no agent; name its class in SOUK_AGENT");
  return reinterpret_cast<Result (*)()>(address)();
}

/// The loader then finds it by its name. If this program has that version already, a second is not wanted.
void load_boost_that_came_along() {
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(".")) {
    const std::string name = file.filename();
    if (!name.starts_with(boost_library_prefix) || dlopen(name.c_str(), RTLD_NOW | RTLD_NOLOAD) != nullptr)
      continue;
    if (dlopen(file.c_str(), RTLD_NOW) == nullptr)
      throw Error(Fault::input, fmt::format("cannot load {}: {}", name, dlerror()));
  }
}

}  // namespace

std::string architecture_of_library(const std::string& path) {
  static const std::map<int, std::string> names{{EM_X86_64, "x86-64"}, {EM_AARCH64, "aarch64"},
                                                {EM_386, "i386"},      {EM_ARM, "arm"},
                                                {EM_PPC64, "ppc64"},   {EM_RISCV, "riscv"}};
  const int machine = header_of(path).e_machine;
  return names.contains(machine) ? names.at(machine) : fmt::format("ELF machine {}", machine);
}

std::string own_architecture() { return architecture_of_library("/proc/self/exe"); }

agent_abi::Library& load_agent_library(const std::string& path) {
  const std::string built_for = architecture_of_library(path);
  if (const std::string own = own_architecture(); built_for != own) {
    throw Error(Fault::input,
                fmt::format("{0} is built for {1} and this node is {2}; build it for {2}, or correct "
                            "the node's label arch",
                            path, built_for, own));
  }
  load_boost_that_came_along();
  void* const library = dlopen(("./" + path).c_str(), RTLD_NOW);
  if (library == nullptr) throw Error(Fault::input, fmt::format("cannot load {}: {}", path, dlerror()));
  if (const auto version = call<std::uint32_t>(library, "souk_agent_api_version", path);
      version != agent_abi::version) {
    throw Error(Fault::input,
                fmt::format("{} is built for agent API {} and this node has {}; build it against "
                            "the node's release",
                            path, version, agent_abi::version));
  }
  return *call<agent_abi::Library*>(library, "souk_agent_library", path);
}

}  // namespace souk
