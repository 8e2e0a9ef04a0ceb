#include "tests/explain/explain_support.h"
#include "tests/support/test.h"

#include <algorithm>

namespace jitscope::test {
namespace {

/// Two stages on either side of a resize, which a GPU has no kernel for.
std::shared_ptr<const Model> resizing() {
    GraphBuilder builder;
    const Endpoint image = builder.placeholder("x", DataType::Float32, Shape::of({1, 4, 4, 2}));
    const Endpoint size = builder.constant(Literal::ofIntegers(DataType::Int32, Shape::of({2}), {16, 16}));
    const Endpoint big = builder.op("ResizeBicubic", {stage(builder, image, "before"), size}, "resize");
    builder.op("Sub", {stage(builder, big, "after"), big}, "y");
    return modelOf(builder);
}

Project on(Target target, Loader loader) { return {.settings = {.target = target, .entry = {.loader = loader}}}; }

} // namespace

class DeviceCopiesTest : public QObject {
    Q_OBJECT

private slots:
    void countsEachTensorOnce() {
        const auto analysis = analyse(resizing(), on(Target::Gpu, Loader::Function));
        const Finding& finding = findingOf(analysis->findings, "device-copy");
        QCOMPARE(finding.severity, Severity::Remark);
        QCOMPARE(finding.node, nodeNamed(*analysis, "resize"));
        VERIFY_CONTAINS(finding.message, "2 tensors between the host and the GPU: 2.0 KiB to the GPU and 128 B back");
        VERIFY_CONTAINS(finding.message, "'resize' (ResizeBicubic), which has no GPU kernel");
    }

    void aSessionFeedsAndFetchesOnTheHost() {
        const auto analysis = analyse(resizing(), on(Target::Gpu, Loader::Session));
        VERIFY_CONTAINS(findingOf(analysis->findings, "device-copy").message, "4 tensors");
        QCOMPARE(std::ranges::count(analysis->findings, Code{"device-copy"}, &Finding::code), 1);
    }

    void saysNothingWithoutACopy() {
        GraphBuilder builder;
        stage(builder, matrix(builder), "all");
        for (const auto& analysis : {analyse(modelOf(builder), on(Target::Gpu, Loader::Function)),
                                     analyse(resizing(), on(Target::Cpu, Loader::Session))}) {
            QCOMPARE(std::ranges::count(analysis->findings, Code{"device-copy"}, &Finding::code), 0);
        }
    }
};

JITSCOPE_TEST(DeviceCopiesTest);

} // namespace jitscope::test

#include "device_copies_test.moc"
