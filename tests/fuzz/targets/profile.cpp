// An input is a *.xplane.pb file of TensorFlow's profiler.

#include "engine/formats/profile.h"

#include "engine/formats/disk/files.h"
#include "tests/fuzz/targets/target.h"

#include <algorithm>

namespace jitscope::fuzz {
namespace {

void run(std::string_view input) {
    const auto [ops, calls, compilations] = parseProfile(input);
    if (ops.empty()) {
        throw Error(Error::Kind::File, "it has no op");
    }
    for (const ProfiledOp& op : ops) {
        require(op.milliseconds >= 0 && op.runs >= 1 && op.runs <= double(input.size()),
                "each op has a time and its runs");
    }
    require(std::ranges::is_sorted(compilations, {}, &ProfiledCompilation::startMilliseconds),
            "the compilations are in order");
}

Inputs seeds(const std::filesystem::path& sourceDir) {
    return {readFile(sourceDir / "tests/live/fixtures/step.xplane.pb"),
            readFile(sourceDir / "tests/live/fixtures/serving.xplane.pb")};
}

Inputs dictionary() { return wordsIn("/device:GPU:0 /host:CPU tf_op :MatMul name CpuCompiler::RunBackend"); }

} // namespace

constinit const Target targets::profile{"profile", run, seeds, dictionary, mutateMessage};

} // namespace jitscope::fuzz
