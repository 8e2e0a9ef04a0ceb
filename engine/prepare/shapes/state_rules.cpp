#include "engine/prepare/shapes/shape_rule.h"

namespace jitscope::shapes {
namespace {

void allScalars(Site& site) {
    for (TensorInfo& output : site.outputs) {
        output.shape = Shape::scalar();
    }
}

void declared(Site& site) { site.out().shape = site.node.attr("shape").asShape(); }

void hold(Site& site, std::string_view typeAttr, const Shape& shape) {
    site.out().shape = Shape::scalar();
    site.out().heldType = site.node.attr(typeAttr).asType();
    site.out().heldShape = shape;
}

void newList(Site& site, const Shape& element) { hold(site, "element_dtype", element); }
/// The shape of a list's elements, which the op also takes as an input.
Shape elementShape(const Site& site, int input) { return refined(site.in(0).heldShape, site.asShape(input)); }

void addListRules(RuleTable& table) {
    table.add("TensorListReserve EmptyTensorList", [](Site& site) { newList(site, site.asShape(0)); });
    table.add("TensorListFromTensor", [](Site& site) { newList(site, site.asShape(1)); });
    table.add("TensorListScatter TensorListScatterV2", [](Site& site) { newList(site, site.asShape(2)); });
    table.add("TensorListSetItem TensorListPushBack TensorListResize TensorListScatterIntoExistingList",
              [](Site& site) { site.out() = site.in(0); });
    table.add("TensorListGetItem", [](Site& site) { site.out().shape = elementShape(site, 2); });
    table.add("TensorListPopBack", [](Site& site) {
        site.out(0) = site.in(0);
        site.out(1).shape = elementShape(site, 1);
    });
    table.add("TensorListStack", [](Site& site) {
        site.out().shape = joined(Shape::of({site.node.attr("num_elements").asInt(unknown)}), elementShape(site, 1));
    });
    table.add("TensorListGather",
              [](Site& site) { site.out().shape = joined(withRank(site.shape(1), 1), elementShape(site, 2)); });
    table.add("TensorArrayV3", [](Site& site) {
        hold(site, "dtype", site.node.attr("element_shape").asShape());
        site.out(0).shape = Shape::of({2});
        site.out(1).shape = Shape::scalar();
    });
    table.add("TensorArrayGatherV3", [](Site& site) {
        const Shape element = refined(site.node.attr("element_shape").asShape(), site.in(0).heldShape);
        site.out().shape = joined(withRank(site.shape(1), 1), element);
    });
}

void addTextRules(RuleTable& table) {
    table.add("AsString StringLower StringUpper StringStrip StringLength StringToNumber StringToHashBucket "
              "StringToHashBucketFast StringToHashBucketStrong StaticRegexReplace StaticRegexFullMatch RegexReplace "
              "RegexFullMatch",
              shapedLike<0>);
    table.add("StringSplit StringSplitV2", [](Site& site) {
        site.out(0).shape = Shape::of({unknown, 2});
        site.out(1).shape = Shape::of({unknown});
        site.out(2).shape = Shape::of({2});
    });
    table.add("LookupTableFindV2", [](Site& site) {
        if (site.in(0).heldShape.rank() == 0) {
            site.out().shape = site.shape(1);
        }
    });
    table.add("HashTableV2", [](Site& site) { hold(site, "value_dtype", Shape::scalar()); });
}

} // namespace

void addStateRules(RuleTable& table) {
    addListRules(table);
    addTextRules(table);
    table.add("Placeholder PlaceholderV2 PlaceholderWithDefault VariableV2 TemporaryVariable FakeParam", declared);
    table.add("Variable", [](Site& site) {
        // This old op cannot tell a scalar from an unknown shape.
        if (site.node.attr("shape").asShape().rank() > 0) {
            declared(site);
        }
    });
    table.add("VarHandleOp", [](Site& site) { hold(site, "dtype", site.node.attr("shape").asShape()); });
    table.add("ReadVariableOp TensorArrayReadV3", [](Site& site) { site.out().shape = site.in(0).heldShape; });
    table.add("VariableShape", [](Site& site) { setDims(site.out(), site.in(0).heldShape); });
    table.add("Assign", [](Site& site) {
        site.out().shape = refined(site.shape(1), site.flag("validate_shape") ? site.shape(0) : Shape());
    });
    table.add("AssignAdd AssignSub ScatterUpdate ScatterAdd ScatterSub ApplyGradientDescent ApplyMomentum ApplyAdam "
              "ApplyAdagrad ApplyAdadelta ApplyRMSProp ApplyFtrl DestroyTemporaryVariable RandomShuffle",
              shapedLike<0>);
    table.add("RandomUniform RandomUniformInt RandomStandardNormal TruncatedNormal ParameterizedTruncatedNormal "
              "StatelessRandomUniform StatelessRandomUniformInt StatelessRandomNormal StatelessTruncatedNormal "
              "StatelessRandomUniformV2 StatelessRandomUniformIntV2 StatelessRandomNormalV2 StatelessTruncatedNormalV2",
              shapedBy<0>);
    table.add("Multinomial StatelessMultinomial", [](Site& site) {
        site.out().shape = Shape::of({dimAt(site.shape(0), 0), site.scalar(1).value_or(unknown)});
    });
    table.add("StatelessRandomGetKeyCounter", [](Site& site) {
        site.out(0).shape = Shape::of({1});
        site.out(1).shape = Shape::of({2});
    });
    table.add("L2Loss DeviceIndex CollectiveAssignGroupV2 VarIsInitializedOp IsVariableInitialized TensorListLength "
              "TensorArraySizeV3 TensorArrayWriteV3 TensorArrayScatterV3 LookupTableSizeV2 StatelessRandomGetAlg "
              "ScalarSummary HistogramSummary ImageSummary MergeSummary ShardedFilename StringFormat",
              allScalars);
}

} // namespace jitscope::shapes
