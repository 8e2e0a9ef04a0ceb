#include "app/exporters.h"

#include <algorithm>

namespace jitscope {
namespace {

std::vector<Exporter>& table() {
    static std::vector<Exporter> registered;
    return registered;
}

} // namespace

bool registerExporter(Exporter exporter) noexcept {
    table().push_back(exporter);
    return true;
}

std::vector<Exporter> exporters() {
    std::vector<Exporter> sorted = table();
    std::ranges::sort(sorted, {}, [](const Exporter& exporter) { return std::string_view(exporter.extension); });
    return sorted;
}

} // namespace jitscope
