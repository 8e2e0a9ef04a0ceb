#include "engine/jit/codegen/operations.h"
#include "engine/kernels/core/approximations.h"

#include <cmath>

namespace jitscope::jit {
namespace {

namespace fit = kernels::approximations;

/// The same approximations as the kernels use, written as instructions.
class Functions {
public:
    explicit Functions(VectorCode& code) : m_code(code) {}

    Vector exp(const Vector& x) {
        const auto [exponent, excess] = split(atMost(atLeast(x, fit::lowestExponential), fit::highestExponential));
        // In two steps, because the power of two alone may not fit a float.
        const Vector half = m_code.binary("ashr", exponent, integer(1));
        const Vector scale = powerOfTwo(half);
        return times(timesPlus(excess, scale, scale), powerOfTwo(m_code.binary("sub", exponent, half)));
    }

    Vector expm1(const Vector& x) {
        constexpr float whereOneVanishes = 80;
        const Vector general = m_code.select(test("ogt", x, number(whereOneVanishes)), exp(x), smallExpm1(x));
        return m_code.select(test("oeq", x, number(0)), x, general);
    }

    Vector tanh(const Vector& x) {
        const Vector grown = smallExpm1(times(number(2), atMost(abs(x), fit::saturatedTanh)));
        return m_code.intrinsic("copysign", {over(grown, plus(grown, number(2))), x});
    }

    /// Subnormal numbers count as zero while a model runs, so they need no care.
    Vector log(const Vector& x) {
        const Vector bits = m_code.cast("bitcast", x, DataType::Int32);
        const Vector exponent =
            m_code.binary("ashr", m_code.binary("sub", bits, integer(fit::bitsOfRootOfHalf)), integer(23));
        const Vector mantissa = m_code.cast(
            "bitcast", m_code.binary("sub", bits, m_code.binary("shl", exponent, integer(23))), DataType::Float32);
        const Vector s = over(plus(mantissa, number(-1)), plus(mantissa, number(1)));
        const Vector whole = m_code.cast("sitofp", exponent, DataType::Float32);
        const Vector series = times(s, polynomial(times(s, s), fit::logarithm));
        const Vector finite = timesPlus(whole, number(fit::ln2High), timesPlus(whole, number(fit::ln2Low), series));
        const Vector outside = m_code.select(test("oeq", x, number(0)), number(-HUGE_VALF), number(NAN));
        const Vector inside = m_code.select(test("oeq", x, number(HUGE_VALF)), x, finite);
        return m_code.select(test("ogt", x, number(0)), inside, outside);
    }

    Vector log1p(const Vector& x) {
        // The quotient undoes the rounding of the sum.
        const Vector sum = plus(x, number(1));
        const Vector correction = m_code.select(test("oeq", sum, x), number(1), over(x, plus(sum, number(-1))));
        return m_code.select(test("oeq", sum, number(1)), x, times(log(sum), correction));
    }

    Vector erfc(const Vector& x) {
        const Vector tail = upperTail(abs(x));
        return m_code.select(test("olt", x, number(0)), m_code.binary("fsub", number(2), tail), tail);
    }

    Vector erf(const Vector& x) {
        const Vector size = abs(x);
        const Vector nearZero = times(x, polynomial(times(x, x), fit::smallErf));
        const Vector farOut = m_code.intrinsic("copysign", {m_code.binary("fsub", number(1), upperTail(size)), x});
        return m_code.select(test("olt", size, number(1)), nearZero, farOut);
    }

private:
    [[nodiscard]] Vector number(float value) const { return m_code.number(DataType::Float32, value); }
    [[nodiscard]] Vector integer(std::uint32_t value) const { return m_code.literal(DataType::Int32, value); }
    Vector plus(const Vector& a, const Vector& b) { return m_code.binary("fadd", a, b); }
    Vector times(const Vector& a, const Vector& b) { return m_code.binary("fmul", a, b); }
    Vector over(const Vector& a, const Vector& b) { return m_code.binary("fdiv", a, b); }
    Vector timesPlus(const Vector& a, const Vector& b, const Vector& c) {
        return m_code.intrinsic("fmuladd", {a, b, c});
    }
    Vector abs(const Vector& x) { return m_code.intrinsic("fabs", {x}); }
    Vector test(const std::string& relation, const Vector& a, const Vector& b) {
        return m_code.binary("fcmp " + relation, a, b, DataType::Bool);
    }
    /// These two keep a NaN.
    Vector atLeast(const Vector& x, float floor) {
        return m_code.select(test("olt", x, number(floor)), number(floor), x);
    }
    Vector atMost(const Vector& x, float top) { return m_code.select(test("ogt", x, number(top)), number(top), x); }

    Vector polynomial(const Vector& x, std::span<const float> coefficients) {
        Vector sum = number(coefficients.back());
        for (std::size_t i = coefficients.size() - 1; i-- > 0;) {
            sum = timesPlus(sum, x, number(coefficients[i]));
        }
        return sum;
    }

    Vector powerOfTwo(const Vector& exponent) {
        const Vector bits = m_code.binary("shl", m_code.binary("add", exponent, integer(127)), integer(23));
        return m_code.cast("bitcast", bits, DataType::Float32);
    }

    /// exp(x) = 2^first * (1 + second)
    std::pair<Vector, Vector> split(const Vector& x) {
        const Vector shifted = timesPlus(x, number(fit::log2OfE), number(fit::roundingShifter));
        const Vector whole = plus(shifted, number(-fit::roundingShifter));
        const Vector r = timesPlus(whole, number(-fit::ln2Low), timesPlus(whole, number(-fit::ln2High), x));
        const Vector exponent = m_code.binary("sub", m_code.cast("bitcast", shifted, DataType::Int32),
                                              m_code.cast("bitcast", number(fit::roundingShifter), DataType::Int32));
        return {exponent, timesPlus(times(r, r), polynomial(r, fit::exponential), r)};
    }

    Vector smallExpm1(const Vector& x) {
        const auto [exponent, excess] = split(atLeast(x, fit::saturatedExpm1));
        const Vector scale = powerOfTwo(exponent);
        return timesPlus(scale, excess, plus(scale, number(-1)));
    }

    /// erfc of a number that is not negative.
    Vector upperTail(const Vector& x) {
        const Vector size = atMost(x, fit::saturatedErfc);
        const Vector t = over(number(2), plus(size, number(2)));
        return times(times(exp(times(size, times(size, number(-1)))), t), polynomial(t, fit::scaledErfc));
    }

    VectorCode& m_code;
};

} // namespace

Vector emitTranscendental(VectorCode& code, Opcode opcode, const Vector& x) {
    static constexpr std::array inOpcodeOrder{&Functions::exp,  &Functions::expm1, &Functions::log, &Functions::log1p,
                                              &Functions::tanh, &Functions::erf,   &Functions::erfc};
    Functions functions(code);
    return (functions.*inOpcodeOrder.at(std::size_t(opcode) - std::size_t(Opcode::Exp)))(x);
}

} // namespace jitscope::jit
