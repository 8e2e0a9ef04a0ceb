#include "engine/kernels/core/cast.h"
#include "engine/kernels/core/parallel.h"
#include "engine/kernels/state/families.h"
#include "engine/kernels/state/handles.h"

#include <algorithm>
#include <array>
#include <cmath>

/// Each optimizer is a rule for one element. The dense and sparse ops, for both kinds of variable, differ only in
/// which elements they visit, and their inputs are told apart by the names in the op's signature.
namespace jitscope::kernels {
namespace {

constexpr std::size_t maxVariables = 4;

template <typename T> struct Settings {
    T rate = 0;
    T momentum = 0;
    T rho = 0;
    T epsilon = 0;
    T beta1 = 0;
    T beta2 = 0;
    T beta1Power = 0;
    T beta2Power = 0;
    T l1 = 0;
    T l2 = 0;
    T l2Shrinkage = 0;
    T ratePower = 0;
    bool nesterov = false;
    bool updateSlots = false;
    bool linearHasRate = false;
    bool hasShrinkage = false;
    bool isSparse = false;

    void set(std::string_view input, T value) {
        const std::initializer_list<std::pair<std::string_view, T*>> members = {{"lr", &rate},
                                                                                {"alpha", &rate},
                                                                                {"momentum", &momentum},
                                                                                {"rho", &rho},
                                                                                {"beta1", &beta1},
                                                                                {"beta2", &beta2},
                                                                                {"beta1_power", &beta1Power},
                                                                                {"beta2_power", &beta2Power},
                                                                                {"l1", &l1},
                                                                                {"l2", &l2},
                                                                                {"epsilon", &epsilon},
                                                                                {"l2_shrinkage", &l2Shrinkage},
                                                                                {"lr_power", &ratePower}};
        for (const auto& [name, member] : members) {
            if (name == input) {
                *member = value;
            }
        }
    }
    [[nodiscard]] T adamRate() const { return rate * std::sqrt(1 - beta2Power) / (1 - beta1Power); }
};

/// TensorFlow has both forms, and they differ for an infinite average.
template <typename T> void moveAverage(T& average, T value, T decay) { average += (value - average) * (1 - decay); }
template <typename T> void blendAverage(T& average, T value, T decay) {
    average = average * decay + value * (1 - decay);
}

template <typename T> void updateRmsAverage(const Settings<T>& s, T& average, T value) {
    s.isSparse ? blendAverage(average, value, s.rho) : moveAverage(average, value, s.rho);
}

/// The proximal step of L1 and L2 regularisation.
template <typename T> T shrunk(T value, T rate, const Settings<T>& s) {
    return std::copysign(std::max(std::abs(value) - rate * s.l1, T(0)), value) / (1 + s.l2 * rate);
}

// A rule takes the settings, the gradient, the variable, and then its slots in the order of the op's inputs.
constexpr auto gradientDescent = [](const auto& s, auto g, auto& var) { var -= s.rate * g; };
constexpr auto proximalDescent = [](const auto& s, auto g, auto& var) { var = shrunk(var - s.rate * g, s.rate, s); };
constexpr auto momentum = [](const auto& s, auto g, auto& var, auto& velocity) {
    velocity = velocity * s.momentum + g;
    var -= s.rate * (s.nesterov ? g + velocity * s.momentum : velocity);
};
constexpr auto kerasMomentum = [](const auto& s, auto g, auto& var, auto& velocity) {
    velocity = velocity * s.momentum - g * s.rate;
    var += s.nesterov ? velocity * s.momentum - g * s.rate : velocity;
};
constexpr auto adagrad = [](const auto& s, auto g, auto& var, auto& squares) {
    squares += s.updateSlots ? g * g : 0;
    var -= s.rate * g / (std::sqrt(squares) + s.epsilon);
};
constexpr auto proximalAdagrad = [](const auto& s, auto g, auto& var, auto& squares) {
    squares += g * g;
    const auto rate = s.rate / std::sqrt(squares);
    var = shrunk(var - rate * g, rate, s);
};
constexpr auto adadelta = [](const auto& s, auto g, auto& var, auto& squares, auto& steps) {
    blendAverage(squares, g * g, s.rho);
    const auto step = std::sqrt(steps + s.epsilon) / std::sqrt(squares + s.epsilon) * g;
    var -= s.rate * step;
    blendAverage(steps, step * step, s.rho);
};
constexpr auto rmsProp = [](const auto& s, auto g, auto& var, auto& squares, auto& velocity) {
    updateRmsAverage(s, squares, g * g);
    velocity = velocity * s.momentum + s.rate * g / std::sqrt(squares + s.epsilon);
    var -= velocity;
};
constexpr auto centeredRmsProp = [](const auto& s, auto g, auto& var, auto& mean, auto& squares, auto& velocity) {
    updateRmsAverage(s, squares, g * g);
    updateRmsAverage(s, mean, g);
    velocity = velocity * s.momentum + s.rate * g / std::sqrt(squares - mean * mean + s.epsilon);
    var -= velocity;
};
constexpr auto adam = [](const auto& s, auto g, auto& var, auto& m, auto& v) {
    moveAverage(m, g, s.beta1);
    moveAverage(v, g * g, s.beta2);
    var -= s.adamRate() * (s.nesterov ? g * (1 - s.beta1) + s.beta1 * m : m) / (std::sqrt(v) + s.epsilon);
};
constexpr auto amsGrad = [](const auto& s, auto g, auto& var, auto& m, auto& v, auto& largest) {
    moveAverage(m, g, s.beta1);
    moveAverage(v, g * g, s.beta2);
    largest = std::max(largest, v);
    var -= s.adamRate() * m / (std::sqrt(largest) + s.epsilon);
};
constexpr auto adaMax = [](const auto& s, auto g, auto& var, auto& m, auto& v) {
    moveAverage(m, g, s.beta1);
    v = std::max(s.beta2 * v, std::abs(g));
    var -= s.rate / (1 - s.beta1Power) * m / (v + s.epsilon);
};
constexpr auto ftrl = [](const auto& s, auto g, auto& var, auto& squares, auto& linear) {
    const auto scale = s.linearHasRate ? s.rate : 1;
    const auto divisor = s.linearHasRate ? 1 : s.rate;
    const auto before = std::pow(squares, -s.ratePower);
    squares += g * g;
    const auto after = std::pow(squares, -s.ratePower);
    linear += (s.hasShrinkage ? g + 2 * s.l2Shrinkage * var : g) * scale - (after - before) / divisor * var;
    const auto excess = std::copysign(s.l1 * scale, linear) - linear;
    const bool survives = std::abs(linear) > s.l1 * scale || (s.isSparse && std::isnan(linear));
    var = survives ? excess / (after / divisor + 2 * s.l2 * scale) : 0;
};

template <typename T> using Pointers = std::array<T*, maxVariables>;
/// Applies a rule to `count` elements that lie together.
template <typename T> using RangeRule = void (*)(Settings<T>, const T* gradient, Pointers<T>, std::int64_t count);

template <auto rule, typename T> void applyRule(Settings<T> s, const T* g, Pointers<T> v, std::int64_t count) {
    using Rule = decltype(rule);
    for (std::int64_t i = 0; i < count; ++i) {
        if constexpr (std::is_invocable_v<Rule, Settings<T>, T, T&>) {
            rule(s, g[i], v[0][i]);
        } else if constexpr (std::is_invocable_v<Rule, Settings<T>, T, T&, T&>) {
            rule(s, g[i], v[0][i], v[1][i]);
        } else if constexpr (std::is_invocable_v<Rule, Settings<T>, T, T&, T&, T&>) {
            rule(s, g[i], v[0][i], v[1][i], v[2][i]);
        } else {
            rule(s, g[i], v[0][i], v[1][i], v[2][i], v[3][i]);
        }
    }
}

/// The inputs of one update, sorted by their part.
struct Update {
    std::vector<Tensor*> variables;
    Tensor gradient;
    /// Unset for a dense update.
    Tensor indices;
    std::vector<std::pair<std::string_view, double>> scalars;

    explicit Update(const Context& context) {
        int position = 0;
        for (const ArgDef& arg : context.node.def->inputs) {
            const Tensor& input = context.input(position++);
            if (arg.isRef || arg.type == DataType::Resource) {
                variables.push_back(&initializedValue(variableOf(input)));
            } else if (arg.name == "grad" || arg.name == "delta") {
                gradient = input;
            } else if (arg.name == "indices") {
                indices = input;
            } else {
                requireRank(input, 0, arg.name);
                scalars.emplace_back(arg.name, input.numberAt(0));
            }
        }
        const Dims& dims = variables[0]->dims();
        for (const Tensor* variable : variables) {
            requireSameType(*variable, gradient);
            requireDims(*variable, dims, "each slot of the variable");
        }
        if (indices) {
            requireRank(indices, 1, "indices");
            requireMinimumRank(*variables[0], 1, "the variable");
        }
        requireDims(gradient, indices ? dims.with(0, indices.size()) : dims, "the gradient");
    }
};

template <typename T> void applyUpdate(const Context& context, const Update& update, RangeRule<T> rule) {
    Settings<T> settings{.nesterov = context.attr("use_nesterov").isTrue(),
                         .updateSlots = context.attr("update_slots").isTrue(),
                         .linearHasRate = context.attr("multiply_linear_by_lr").isTrue(),
                         .isSparse = bool(update.indices)};
    for (const auto& [name, value] : update.scalars) {
        settings.hasShrinkage = settings.hasShrinkage || name == "l2_shrinkage";
        settings.set(name, static_cast<T>(value));
    }
    const Tensor& first = *update.variables[0];
    const std::vector<std::int64_t> rows = update.indices ? update.indices.toIntegers() : std::vector<std::int64_t>();
    for (const std::int64_t row : rows) {
        require(row >= 0 && row < first.dim(0), "the index ", row, " is not in [0, ", first.dim(0), ")");
    }

    // 16-bit variables are updated as wider copies; the others in place.
    const DataType type = first.type();
    std::array<Tensor, maxVariables> copies;
    Pointers<T> starts{};
    for (std::size_t i = 0; i < update.variables.size(); ++i) {
        Tensor& target = type == dataTypeOf<T> ? *update.variables[i] : copies[i] = widened(*update.variables[i]);
        target.makeExclusive();
        starts[i] = target.mutableData<T>();
    }
    const Tensor gradient = widened(update.gradient);
    const auto applyAt = [&](std::int64_t gradientOffset, std::int64_t offset, std::int64_t count) {
        Pointers<T> at = starts;
        std::for_each_n(at.begin(), update.variables.size(), [&](T*& pointer) { pointer += offset; });
        rule(settings, gradient.data<T>() + gradientOffset, at, count);
    };
    if (update.indices) {
        const std::int64_t rowSize = gradient.dims().slice(1).count();
        for (std::size_t i = 0; i < rows.size(); ++i) {
            applyAt(std::int64_t(i) * rowSize, rows[i] * rowSize, rowSize);
        }
    } else {
        constexpr int cost = 8;
        parallelFor(gradient.size(), cost, [&](std::int64_t from, std::int64_t to) { applyAt(from, from, to - from); });
    }
    for (std::size_t i = 0; i < update.variables.size() && type != dataTypeOf<T>; ++i) {
        *update.variables[i] = cast(std::move(copies[i]), type);
    }
}

void optimizeWith(Context& context, RangeRule<float> forFloat, RangeRule<double> forDouble) {
    const Update update(context);
    if (update.gradient.type() == DataType::Float64) {
        applyUpdate(context, update, forDouble);
    } else {
        applyUpdate(context, update, forFloat);
    }
    if (context.outputCount() > 0) {
        context.setOutput(0, context.input(0));
    }
}

template <auto rule> void add(Registry& registry, std::initializer_list<std::string_view> ops) {
    for (const std::string_view op : ops) {
        registry.add(op, types::floats,
                     [](Context& context) { optimizeWith(context, applyRule<rule, float>, applyRule<rule, double>); });
    }
}

} // namespace

void registerOptimizers(Registry& registry) {
    registry.beginFamily("Optimizers");
    add<gradientDescent>(registry, {"ApplyGradientDescent", "ResourceApplyGradientDescent"});
    add<proximalDescent>(registry,
                         {"ApplyProximalGradientDescent", "ResourceApplyProximalGradientDescent",
                          "SparseApplyProximalGradientDescent", "ResourceSparseApplyProximalGradientDescent"});
    add<momentum>(registry,
                  {"ApplyMomentum", "ResourceApplyMomentum", "SparseApplyMomentum", "ResourceSparseApplyMomentum"});
    add<kerasMomentum>(registry, {"ResourceApplyKerasMomentum", "ResourceSparseApplyKerasMomentum"});
    add<adagrad>(registry,
                 {"ApplyAdagrad", "ResourceApplyAdagrad", "SparseApplyAdagrad", "ResourceSparseApplyAdagrad",
                  "ApplyAdagradV2", "ResourceApplyAdagradV2", "SparseApplyAdagradV2", "ResourceSparseApplyAdagradV2"});
    add<proximalAdagrad>(registry, {"ApplyProximalAdagrad", "ResourceApplyProximalAdagrad",
                                    "SparseApplyProximalAdagrad", "ResourceSparseApplyProximalAdagrad"});
    add<adadelta>(registry,
                  {"ApplyAdadelta", "ResourceApplyAdadelta", "SparseApplyAdadelta", "ResourceSparseApplyAdadelta"});
    add<rmsProp>(registry,
                 {"ApplyRMSProp", "ResourceApplyRMSProp", "SparseApplyRMSProp", "ResourceSparseApplyRMSProp"});
    add<centeredRmsProp>(registry, {"ApplyCenteredRMSProp", "ResourceApplyCenteredRMSProp",
                                    "SparseApplyCenteredRMSProp", "ResourceSparseApplyCenteredRMSProp"});
    add<adam>(registry, {"ApplyAdam", "ResourceApplyAdam"});
    add<amsGrad>(registry, {"ResourceApplyAdamWithAmsgrad"});
    add<adaMax>(registry, {"ApplyAdaMax", "ResourceApplyAdaMax"});
    add<ftrl>(registry, {"ApplyFtrl", "ResourceApplyFtrl", "SparseApplyFtrl", "ResourceSparseApplyFtrl", "ApplyFtrlV2",
                         "ResourceApplyFtrlV2", "SparseApplyFtrlV2", "ResourceSparseApplyFtrlV2"});
}

} // namespace jitscope::kernels
