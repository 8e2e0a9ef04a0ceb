#include "ui/canvas/colours/op_kinds.h"

#include "engine/graph/basics/text.h"

#include <algorithm>
#include <array>

namespace jitscope {
namespace {

struct KindRule {
    OpKind kind;
    /// Separated by spaces. An op matches if one of them is in its name, from the start of a word to the end of one.
    std::string_view words;
};

/// The first that matches counts.
constexpr std::array rules{
    KindRule{OpKind::Boundary, "Placeholder Iterator Dataset Queue Recv Send Save Restore Print Summary Reader"},
    KindRule{OpKind::Text, "String Regex Table Lookup Parse Decode Encode Substr Unicode Hash"},
    KindRule{OpKind::State, "Variable Var Assign Apply Resource"},
    KindRule{OpKind::Random, "Random Multinomial TruncatedNormal"},
    KindRule{OpKind::Matrix, "Conv MatMul Einsum Matrix Cholesky Svd Qr FFT RFFT LSTM GRU"},
    KindRule{OpKind::Normalisation, "Norm Softmax LRN Entropy"},
    KindRule{OpKind::ControlFlow, "LoopCond NoOp Assert ControlTrigger TensorList TensorArray XlaLaunch"},
    KindRule{OpKind::Reduction, "Pool Sum Mean Max Min Prod All Any Cumsum Cumprod TopK L2Loss BiasAddGrad Bincount"},
    KindRule{OpKind::Movement,
             "Reshape Shape Size Rank Squeeze ExpandDims Transpose Concat Split Slice Pack Unpack Gather Scatter Pad "
             "Tile Fill Range Reverse Broadcast Identity Like OneHot Where Unique Resize Space Stitch StopGradient"},
    KindRule{OpKind::Elementwise,
             "Add Sub Mul Div Mod Pow Neg Abs Sign Square Squared Sqrt Rsqrt Reciprocal Exp Expm1 Log Sin Cos Tan Sinh "
             "Cosh Tanh Asin Acos Atan Erf Erfc Sigmoid Relu Elu Selu Softplus Softsign Floor Ceil Round Rint Maximum "
             "Minimum Equal Less Greater Logical Bitwise Select Cast Bitcast Clip Is Xdivy Xlogy Complex Real Imag"},
};

bool hasWord(std::string_view op, std::string_view word) {
    for (std::size_t at = op.find(word); at != std::string_view::npos; at = op.find(word, at + 1)) {
        const std::size_t end = at + word.size();
        if (end == op.size() || op[end] < 'a' || op[end] > 'z') {
            return true;
        }
    }
    return false;
}

} // namespace

OpKind kindOf(const Node& node) {
    switch (node.def->family) {
    case OpFamily::Other:
        break;
    case OpFamily::Constant:
        return OpKind::State;
    case OpFamily::Identity:
        return OpKind::Movement;
    case OpFamily::Arg:
    case OpFamily::Retval:
    case OpFamily::Receive:
        return OpKind::Boundary;
    default:
        return OpKind::ControlFlow;
    }
    const auto rule = std::ranges::find_if(rules, [&](const KindRule& candidate) {
        return std::ranges::any_of(split(candidate.words, ' '),
                                   [&](auto word) { return hasWord(node.op.name(), word); });
    });
    return rule == rules.end() ? OpKind::Other : rule->kind;
}

std::string_view titleOf(OpKind kind) {
    static constexpr std::array titles{"Convolution and matrix",
                                       "Elementwise",
                                       "Reduction and pooling",
                                       "Normalisation",
                                       "Shape and movement",
                                       "Control flow and calls",
                                       "Constants and variables",
                                       "Random",
                                       "Strings and tables",
                                       "Input and output",
                                       "Other"};
    return titles[std::size_t(kind)];
}

} // namespace jitscope
