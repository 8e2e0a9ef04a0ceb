#include "engine/graph/ops/op_registry.h"
#include "engine/graph/structure/signature.h"
#include "tests/support/test.h"

namespace jitscope {

class OpRegistryTest : public QObject {
    Q_OBJECT
private slots:
    void everyOpDecodes() {
        QCOMPARE(builtinOpNames().size(), 1788U);
        for (const std::string_view name : builtinOpNames()) {
            QCOMPARE(findBuiltinOp(name)->name, std::string(name));
        }
        QVERIFY(findBuiltinOp("NoSuchOp") == nullptr);
        QCOMPARE(findBuiltinOp("AssignAddVariableOp")->access, ResourceAccess::Modify);
        QCOMPARE(findBuiltinOp("TensorArrayReadV3")->resource, ResourceKind::TensorArray);
    }

    void defaultsDecideKernels() {
        Graph graph;
        Node& reshape = graph[graph.add({.name = "reshape", .op = ops::Reshape})];
        QCOMPARE(reshape.attr("Tshape").asType(), DataType::Int32);
        reshape.attrs.set("T", AttrValue::ofType(DataType::Float32));
        QVERIFY(findKernel(reshape, KernelTable::XlaCpuJit) != nullptr);
        reshape.attrs.set("T", AttrValue::ofType(DataType::String));
        QVERIFY(findKernel(reshape, KernelTable::XlaCpuJit) == nullptr);
        QVERIFY(findKernel(reshape, KernelTable::Cpu) != nullptr);
    }
};
JITSCOPE_TEST(OpRegistryTest);

} // namespace jitscope

#include "op_registry_test.moc"
