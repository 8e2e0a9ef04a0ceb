// An input is a .npy or .npz file.

#include "engine/formats/disk/files.h"
#include "engine/formats/npy.h"
#include "engine/graph/basics/text.h"
#include "tests/fuzz/targets/target.h"

namespace jitscope::fuzz {
namespace {

void checkRoundTrip(const Tensor& tensor) {
    const std::string saved = mustSucceed("saving an array", [&] { return toNpy(tensor); });
    const Tensor again = mustSucceed("a saved array", [&] { return parseNpy(saved, "saved"); });
    require(again.dims() == tensor.dims() && toNpy(again) == saved, "a saved array reads back the same");
}

void run(std::string_view input) {
    if (!isNpz(input)) {
        checkRoundTrip(parseNpy(input, "input.npy"));
        return;
    }
    for (const auto& [name, tensor] : readNpz(put(emptyFolder() / "input.npz", input))) {
        checkRoundTrip(tensor);
    }
}

Inputs seeds(const std::filesystem::path& sourceDir) {
    Inputs inputs;
    for (const auto& file : filesBelow(sourceDir / "tests/runtime/fixtures", {".npy", ".npz"})) {
        inputs.push_back(readFile(file));
    }
    for (const std::string& type : wordsIn(">f8 <c8 |b1 |S3 >U2 <V2")) {
        const std::string header = concat("{'descr': '", type, "', 'fortran_order': True, 'shape': (2, 1, 3), }\n");
        inputs.push_back(concat("\x93NUMPY\1", '\0', char(header.size()), '\0', header, std::string(48, '\1')));
    }
    return inputs;
}

Inputs dictionary() {
    return wordsIn("'descr': 'fortran_order': 'shape': True False <f2 >f4 <i8 >u2 <c16 |b1 |S0 <U0 >U1 |O <V2 () (0,) "
                   "0, 1, 1,1,1,1,1,1,1,1, 2147483647 4294967296, 9223372036854775807, L, .npy PK\1\2 PK\6\6 PK\6\7");
}

} // namespace

constinit const Target targets::numpy{"numpy", run, seeds, dictionary};

} // namespace jitscope::fuzz
