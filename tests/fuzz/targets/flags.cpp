// An input is a value of TF_XLA_FLAGS, as pasted.

#include "engine/graph/basics/text.h"
#include "engine/scopes/settings/xla_flags.h"
#include "tests/fuzz/targets/target.h"

#include <algorithm>

namespace jitscope::fuzz {
namespace {

void run(std::string_view input) {
    // Anything else would be the path of a file on this machine.
    if (const std::size_t start = input.find_first_not_of(" \t\r\n\"'$");
        start != std::string_view::npos && input[start] == '/') {
        return;
    }
    const XlaFlags flags = XlaFlags::parse(input);
    require(std::ranges::count(flags.words, "") == 0, "no word is empty");
    require(flags.unknown.size() <= flags.words.size(), "unknown flags are among the words");
    if (flags.unknown.empty()) {
        const XlaFlags again =
            mustSucceed("the value without its wrapping", [&] { return XlaFlags::parse(flags.text); });
        require(again.words == flags.words, "the value without its wrapping has the same words");
        require(XlaFlags::parse(flags.replacing({}, {})).words == flags.words, "words are spelt as they are read");
    }
}

Inputs seeds(const std::filesystem::path& /*sourceDir*/) {
    return {
        "--tf_xla_auto_jit=2 --tf_xla_cpu_global_jit",
        "export TF_XLA_FLAGS=\"--tf_xla_auto_jit=single-gpu(2) \\\n --tf_xla_min_cluster_size=+2\" python train.py",
        "--tf_xla_auto_jit=fusible --tf_xla_ops_to_cluster='PW,RED' --tf_xla_cluster_exclude_ops=Where",
        "$ TF_XLA_FLAGS='--tf_xla_clustering_fuel=10 --tf_xla_compile_on_demand=false --tf_xla_max_cluster_size=9'"};
}

Inputs dictionary() {
    Inputs words = wordsIn("=true =false =fusible =single-gpu( =-1 =2147483648 =9223372036854775807 TF_XLA_FLAGS= "
                           "export env set \\\n \\\r\n \xEF\xBB\xBF");
    for (const std::string_view name : XlaFlags::knownNames()) {
        words.push_back(concat(' ', name.substr(0, 62)));
    }
    return words;
}

} // namespace

constinit const Target targets::flags{"flags", run, seeds, dictionary};

} // namespace jitscope::fuzz
