#include "engine/prepare/shapes/shape_rule.h"

namespace jitscope::shapes {
namespace {

void recur(Site& site) {
    const Shape input = withRank(site.shape(0), 3);
    const Shape hidden = withRank(site.shape(1), 3);
    const Dim directions = site.node.attr("direction").asString() == "bidirectional" ? 2 : 1;
    site.out(0).shape = Shape::of({input.dims[0], input.dims[1], times(hidden.dims[2], directions)});
    site.out(1).shape = hidden;
    // Only an LSTM has a cell. The third version lets a projection make the hidden state smaller than that.
    const Shape cell = site.node.op == ops::CudnnRNNV3 ? withRank(site.shape(2), 3) : hidden;
    site.out(2).shape = site.node.attr("rnn_mode").asString() == "lstm" ? cell : Shape::scalar();
}

void recurBackwards(Site& site) {
    for (int i = 0; i < site.outputCount(); ++i) {
        site.out(i).shape = site.shape(i);
    }
}

/// The weights, then the biases.
void unpackParameters(Site& site) {
    const std::int64_t weights = site.node.attr("num_params").asInt(site.node.attr("num_params_weights").asInt());
    for (int i = 0; i < site.outputCount(); ++i) {
        site.out(i).shape = unknownOfRank(i < weights ? 2 : 1);
    }
}

} // namespace

/// For the ops that cuDNN runs, and those that the layout optimizer adds.
void addGpuRules(RuleTable& table) {
    table.add("CudnnRNN CudnnRNNV2 CudnnRNNV3", recur);
    table.add("CudnnRNNBackprop CudnnRNNBackpropV2 CudnnRNNBackpropV3", recurBackwards);
    table.add("CudnnRNNParamsToCanonical CudnnRNNParamsToCanonicalV2", unpackParameters);
    table.add("CudnnRNNCanonicalToParams CudnnRNNCanonicalToParamsV2",
              [](Site& site) { site.out().shape = vectorOf(unknown); });
    table.add("CudnnRNNParamsSize", [](Site& site) { site.out().shape = vectorOf(1); });
    table.add("DataFormatDimMap DataFormatVecPermute", shapedLike<0>);
}

} // namespace jitscope::shapes
