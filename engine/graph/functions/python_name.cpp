#include "engine/graph/functions/python_name.h"

namespace jitscope {

std::string_view pythonName(std::string_view function) {
    const std::size_t end = function.rfind('_');
    for (const std::string_view prefix : {"__inference_", "__forward_"}) {
        if (function.starts_with(prefix) && end > prefix.size()) {
            return function.substr(prefix.size(), end - prefix.size());
        }
    }
    return function;
}

} // namespace jitscope
