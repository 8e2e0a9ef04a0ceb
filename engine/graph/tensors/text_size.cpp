#include "engine/graph/tensors/text_size.h"

#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/tensors/tensor_memory.h"

#include <algorithm>

namespace jitscope {

double textBytes(const Tensor& tensor, std::int64_t count) {
    if (tensor.type() != DataType::String || tensor.empty()) {
        return 0;
    }
    std::size_t bytes = 0;
    for (const std::string& text : tensor.values<std::string>()) {
        bytes += text.size();
    }
    return static_cast<double>(bytes) / static_cast<double>(tensor.size()) * static_cast<double>(count);
}

void checkTextBytes(double bytes) {
    constexpr std::size_t mebibyte = std::size_t{1} << 20U;
    constexpr std::size_t maxTextBytes = 1024 * mebibyte;
    if (bytes <= mebibyte) {
        return;
    }
    if (const std::size_t limit = std::min(maxTextBytes, tensorMemory::limit()); bytes > static_cast<double>(limit)) {
        throw Error(Error::Kind::Model,
                    concat("the text of a string tensor would pass the ", limit < maxTextBytes ? "memory " : "",
                           "limit of ", limit / mebibyte, " MiB"));
    }
}

} // namespace jitscope
