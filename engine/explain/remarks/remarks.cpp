#include "engine/explain/remarks/remarks.h"

namespace jitscope {

std::vector<Finding> remarksOn(const Prediction& prediction, const Shapes& shapes, std::span<const WrittenId> compiled,
                               KernelTable table) {
    std::vector<Finding> remarks;
    if (std::optional<Finding> remark = otherResultsRemark(prediction, shapes, compiled)) {
        remarks.push_back(std::move(*remark));
    }
    if (auto remark = table == KernelTable::XlaCpuJit ? slowOpsRemark(prediction, shapes, compiled) : std::nullopt) {
        remarks.push_back(std::move(*remark));
    }
    return remarks;
}

} // namespace jitscope
