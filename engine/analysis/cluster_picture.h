#pragma once

#include "engine/predict/prediction.h"

#include <string>

namespace jitscope {

/// An <svg> element that shows the clusters and the ops between them, in rows that read like text. Its classes are
/// styled by the HTML report. Empty when there is nothing to show.
std::string clusterPicture(const Prediction& prediction);

/// The colour of a cluster in the report.
std::string clusterColour(ClusterId id);

} // namespace jitscope
