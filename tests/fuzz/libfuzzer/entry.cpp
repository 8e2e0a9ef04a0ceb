// Joins the target that JITSCOPE_FUZZ_TARGET names to libFuzzer, and adds two options to its own:
//   --prepare SOURCE_DIR FOLDER   writes the seeds to FOLDER/seeds and the dictionary to FOLDER/dictionary
//   --unpack INPUT FOLDER         writes an input as files that the program can open

#include "engine/formats/disk/files.h"
#include "engine/graph/basics/text.h"
#include "tests/fuzz/targets/target.h"

#include <sys/time.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t maxSize);

namespace jitscope::fuzz {
namespace {

const Target& target = targets::JITSCOPE_FUZZ_TARGET;

std::string_view textOf(const std::uint8_t* data, std::size_t size) {
    return {reinterpret_cast<const char*>(data), size};
}

std::string dictionaryLine(std::string_view word) {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string line = "\"";
    for (const unsigned char byte : word) {
        line += concat("\\x", digits[byte / 16U], digits[byte % 16U]);
    }
    return line + "\"\n";
}

void prepare(const std::filesystem::path& sourceDir, const std::filesystem::path& folder) {
    int number = 0;
    for (const std::string& seed : target.seeds(sourceDir)) {
        put(folder / "seeds" / std::to_string(number++), seed);
    }
    std::string dictionary;
    for (const std::string& word : target.dictionary()) {
        dictionary += dictionaryLine(word);
    }
    put(folder / "dictionary", dictionary);
}

std::string mutateWithLibFuzzer(std::string bytes, Random& /*random*/) {
    constexpr std::size_t roomToGrow = 256;
    const std::size_t size = bytes.size();
    bytes.resize(size + roomToGrow);
    bytes.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(bytes.data()), size, bytes.size()));
    return bytes;
}

/// libFuzzer's own limits count wall time, which says little on a busy machine. Zero lifts the limit.
void limitCpuSeconds(int seconds) {
    const itimerval limit{.it_value = {.tv_sec = seconds}};
    setitimer(ITIMER_PROF, &limit, nullptr);
}

} // namespace

extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
    const std::vector<std::string_view> words(*argv + 1, *argv + *argc);
    if (words.size() == 3 && words[0] == "--prepare") {
        prepare(words[1], words[2]);
        std::exit(EXIT_SUCCESS);
    }
    if (words.size() == 3 && words[0] == "--unpack" && target.unpack != nullptr) {
        try {
            target.unpack(readFile(words[1]), words[2]);
        } catch (const Error& error) {
            std::fprintf(stderr, "Not everything could be written: %s\n", error.what());
            std::exit(EXIT_FAILURE);
        }
        std::exit(EXIT_SUCCESS);
    }
    // For an input that hangs, libFuzzer then reports where it is and keeps it.
    std::signal(SIGPROF, [](int) { std::abort(); });
    // libFuzzer takes SIGUSR1 as a request to finish in good order.
    std::signal(SIGXCPU, [](int) { std::raise(SIGUSR1); });
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    limitCpuSeconds(10);
    std::ignore = target.accepts(textOf(data, size));
    limitCpuSeconds(0);
    return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t maxSize,
                                               unsigned seed) {
    if (target.mutate == nullptr) {
        return LLVMFuzzerMutate(data, size, maxSize);
    }
    Random random(seed);
    return target.mutate(textOf(data, size), random, mutateWithLibFuzzer).copy(reinterpret_cast<char*>(data), maxSize);
}

} // namespace jitscope::fuzz
