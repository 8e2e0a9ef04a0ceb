#include "engine/explain/blockers/fault_findings.h"

#include "engine/explain/blockers/arguments.h"
#include "engine/explain/blockers/kernel_advice.h"
#include "engine/explain/findings/remedies.h"
#include "engine/explain/findings/wording.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"

#include <algorithm>

namespace jitscope {
namespace {

using rehearsal::Fault;
using rehearsal::Gap;
using rehearsal::Source;

struct SourceWords {
    /// Follows the source's name.
    std::string_view clause;
    std::string_view remedy;
};

SourceWords wordsFor(Source source) {
    switch (source) {
    case Source::Random:
        return {"which draws a random number when the code runs", "fixed-maximum"};
    case Source::LoopCarried:
        return {"which changes from one iteration of the loop to the next", "fixed-maximum"};
    case Source::LoopResult:
        return {"a loop, which XLA does not run while compiling", "fixed-maximum"};
    case Source::VariableInControlFlow:
        return {"which reads a variable inside a loop or branch", "read-before"};
    case Source::SavedControlFlow:
        return {"which enters a loop or a switch that was traced without XLA, where only plain constants stay known",
                "trace-with-jit"};
    case Source::TensorList:
        return {"which reads a tensor list, and XLA does not look into lists while compiling", "fixed-maximum"};
    case Source::Evaluation:
        return {"which XLA does not evaluate while compiling", "fixed-maximum"};
    case Source::LostBound:
        return {"which makes a size depend on the data, and a division or a choice on the way loses its upper bound",
                "keep-full-size"};
    case Source::DynamicSize:
        return {"which makes a size depend on the data, and this op does not accept a dynamic size", "keep-full-size"};
    case Source::Effect:
    case Source::Compiler:
    case Source::Constant:
        break;
    }
    return {"a stateful op, whose result exists only when the code runs", "fixed-maximum"};
}

/// Traced without XLA, the gradient of a loop takes the shapes of the forward pass from tensor lists.
bool readsSavedShape(const WrittenGraph& painted, std::span<const WrittenId> path) {
    const WrittenId loop = path.empty() ? WrittenId() : painted.enclosingCall(path.front());
    return loop && painted.graph[path.front()].op == ops::TensorListPopBack &&
           painted.graph[loop].attrs["_lower_using_switch_merge"].isTrue();
}

constexpr std::string_view askForShape = "Give the shape, with check --shape ";
constexpr std::string_view askForValue = "Give the value, with check --feed ";

/// The name by which --shape and --feed know a node; empty if it is no input.
std::string inputName(const Prediction& prediction, WrittenId id) {
    const std::string& name = pathOf(prediction, id);
    for (const Entry::Tensor& feed : prediction.entry.feeds) {
        if (feed.tensor == name + ":0" || feed.tensor == name) {
            return feed.name;
        }
    }
    return {};
}

void wordDoubt(const Prediction& prediction, const Fault& fault, Finding& finding) {
    const WrittenId lacking = fault.gap.node ? fault.gap.node : fault.node;
    const std::string input = inputName(prediction, lacking);
    const std::string name = input.empty() ? nameAndOp(prediction, lacking) : concat("the input '", input, '\'');
    constexpr std::string_view askXla = "Ask real XLA, with check --python PYTHON.";
    std::string reason = concat("what XLA makes of ", name, ", which Jitscope cannot work out");
    finding.remedy = askXla;
    if (fault.gap.kind == Gap::Kind::Shape) {
        reason = concat("the shape of ", name, ", which the file leaves open");
        finding.remedy = concat(askForShape, input.empty() ? "INPUT" : input, "=DIMS.");
    } else if (fault.gap.kind == Gap::Kind::Value) {
        reason = concat("the value of ", name, ", which the file lacks");
        finding.remedy = input.empty() ? std::string(askXla) : concat(askForValue, input, "=FILE.npy.");
    } else if (fault.gap.kind == Gap::Kind::Variable) {
        reason = concat("what the variable '", variableName(prediction, lacking), "' holds");
        finding.remedy =
            concat("Give its value, with check --feed ", variableName(prediction, lacking), "=FILE.npy. ", askXla);
    }
    finding.message = concat("Whether XLA compiles ", nameAndOp(prediction, fault.node), " depends on ", reason,
                             ". It may be that it ", fault.objection.text);
    finding.cause = fault.objection.code;
    finding.related = lacking == fault.node ? std::vector<WrittenId>() : std::vector{lacking};
}

} // namespace

std::string kindOf(const Prediction& prediction, const Fault& fault) {
    if (fault.kind == Fault::Kind::Doubt) {
        const bool isInput = fault.gap.kind == Gap::Kind::Shape || fault.gap.kind == Gap::Kind::Value;
        return concat("doubt ", static_cast<int>(fault.gap.kind), ' ', isInput ? fault.gap.node.value() : 0);
    }
    return concat(static_cast<int>(fault.kind), fault.objection.code.name, fault.objection.remedy,
                  static_cast<int>(fault.cause.source), prediction.painting.painted->graph[fault.node].op);
}

void noteSavedGradient(Finding& finding) {
    finding.message += " Only this saved gradient fails, because it was traced without XLA. Traced under "
                       "jit_compile=True, the source gives another, which does without that.";
    finding.remedy = adviceOf("trace-with-jit");
}

Finding wordFault(const Prediction& prediction, const rehearsal::Record& record, const Fault& fault) {
    const WrittenGraph& painted = *prediction.painting.painted;
    const rehearsal::Objection& objection = fault.objection;
    const bool isDoubt = fault.kind == Fault::Kind::Doubt;
    Finding finding = findingAt(prediction, isDoubt ? codes::cannotTell : objection.code,
                                fault.kind == Fault::Kind::Refusal ? Severity::Error : Severity::Warning, fault.node);
    finding.path = record.trails.path(fault.cause.trail);
    if (!finding.path.empty() && finding.path.back() != fault.node) {
        finding.path.push_back(fault.node);
    }
    if (isDoubt) {
        wordDoubt(prediction, fault, finding);
        return finding;
    }
    finding.message = concat(nameAndOp(prediction, fault.node), ' ', objection.text);
    std::string_view remedy = objection.remedy;
    if (finding.path.size() > 1) {
        const WrittenId source = finding.path.front();
        const Node& first = painted.graph[source];
        const bool entersRegion =
            fault.cause.source == Source::Effect && (!first.def->isStateful || first.is(traits::variableRead));
        const SourceWords words =
            entersRegion
                ? SourceWords{"which enters the compile region, and TensorFlow passes a region nothing as a constant",
                              "fixed-maximum"}
                : wordsFor(fault.cause.source);
        finding.message += objection.code == codes::notAConstant
                               ? concat(" It comes from ", nameAndOp(prediction, source), ", ", words.clause, '.')
                               : concat(" The dynamic size comes from ", nameAndOp(prediction, source), '.');
        remedy = remedy.empty() && objection.code == codes::notAConstant ? words.remedy : remedy;
        finding.related = {source};
    }
    if (!remedy.empty()) {
        finding.remedy = adviceOf(remedy);
    }
    if (readsSavedShape(painted, finding.path)) {
        noteSavedGradient(finding);
    } else if (const WrittenId forward = forwardOpOf(painted, fault.node)) {
        finding.message += concat(" It is part of the generated gradient of ", nameAndOp(prediction, forward), '.');
        finding.related.push_back(forward);
    }
    return finding;
}

bool asksForInput(const Finding& finding) {
    return finding.remedy.starts_with(askForShape) || finding.remedy.starts_with(askForValue);
}

} // namespace jitscope
