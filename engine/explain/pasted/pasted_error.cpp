#include "engine/explain/pasted/pasted_error.h"

#include "engine/explain/blockers/blockers.h"
#include "engine/explain/blockers/cluster_check.h"
#include "engine/explain/facts/units.h"
#include "engine/explain/findings/remedies.h"
#include "engine/explain/findings/wording.h"
#include "engine/explain/pasted/error_text.h"
#include "engine/explain/rehearsal/fault.h"
#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"

#include <algorithm>
#include <array>

namespace jitscope {
namespace {

/// Words of TensorFlow's that tell the kind of fault.
struct Symptom {
    std::string_view words;
    Code code;
    std::string_view remedy;
};

constexpr auto symptoms = std::to_array<Symptom>({
    {"TensorList crossing", codes::listCrossesBoundary, "gradient-inside"},
    {"Trying to access resource", codes::resourceOnOtherDevice, "same-device"},
    {"compile-time constant", codes::notAConstant, "fixed-maximum"},
    {"fixed tensor list size", codes::unboundedList, "maximum-iterations"},
    {"TensorList is not initialized", codes::listElementShape, "element-shape"},
    {"Invalid TensorList shape", codes::listElementShape, "pad-elements"},
    {"shapes of loop body", codes::shapeNotFixed, "loop-buffer"},
    {"cannot be changed after initialization", codes::shapeNotFixed, "variable-buffer"},
    {"\"SetBound\"", codes::dynamicSize, "size-inside"},
    {"has to be S32", codes::dynamicSize, "int32-size"},
    {"branch_shape", codes::shapeNotFixed, "same-rank"},
    {"dynamic", codes::dynamicSize, "keep-full-size"},
    {"<=", codes::dynamicSize, "keep-full-size"},
});

const Symptom* symptomOf(std::string_view text) {
    const auto found = std::ranges::find_if(
        symptoms, [&](const Symptom& each) { return text.find(each.words) != std::string_view::npos; });
    return found == symptoms.end() ? nullptr : &*found;
}

bool covers(const Finding& finding, WrittenId id) {
    const bool isFault = finding.severity == Severity::Error || finding.code == codes::clusterFails;
    return isFault && (finding.node == id || std::ranges::count(finding.instances, id) > 0);
}

/// Each tracing gives a function another number.
std::string_view withoutNumber(std::string_view function) {
    return function.substr(0, function.find_last_not_of("_0123456789") + 1);
}

WrittenId findMentioned(const Prediction& prediction, const ErrorText& error, const ErrorText::Mention& mention,
                        std::span<const Finding> foreseen) {
    WrittenId best;
    std::tuple<bool, std::size_t, bool, bool, std::ptrdiff_t> bestScore;
    for (const WrittenId id : prediction.written->graph.ids()) {
        const std::string_view name = localNameOf(prediction, id);
        if (mention.node != name &&
            (!mention.node.ends_with(name) || mention.node[mention.node.size() - name.size() - 1] != '/')) {
            continue;
        }
        const std::string& path = pathOf(prediction, id);
        const std::tuple score(
            prediction.written->graph[id].op.name() == error.op, name.size(),
            withoutNumber(prediction.written->functionOf(id)) == withoutNumber(mention.function),
            std::ranges::any_of(foreseen, [&](const Finding& finding) { return covers(finding, id); }),
            std::mismatch(path.rbegin(), path.rend(), mention.node.rbegin(), mention.node.rend()).first -
                path.rbegin());
        if (!best || score > bestScore) {
            best = id;
            bestScore = score;
        }
    }
    return best;
}

/// From the nearest op that can keep an input from being a constant, or else from the nearest feed.
std::vector<WrittenId> wayToInput(const WrittenGraph& written, WrittenId consumer, std::optional<int> position) {
    ValueFlow flow(written);
    std::map<WrittenId, WrittenId> next;
    std::vector<Endpoint> open;
    const auto lead = [&](Endpoint tensor, WrittenId to) {
        if (tensor.node && tensor.node != consumer && next.emplace(tensor.node, to).second) {
            open.push_back(tensor);
        }
    };
    for (int i = 0; i < std::ssize(written.graph[consumer].inputs); ++i) {
        lead(position.value_or(i) == i ? inputAt(written.graph[consumer], i) : Endpoint(), consumer);
    }
    WrittenId source;
    for (std::size_t i = 0; i < open.size(); ++i) {
        const Endpoint tensor = open[i];
        const Node& node = written.graph[tensor.node];
        if (const Endpoint from = flow.passedFrom(tensor); from.node) {
            lead(from, tensor.node);
        } else if (node.is(traits::dataDependentShape) || node.is(traits::random) ||
                   node.is(traits::functionalControl) || flow.isLoopCarried(tensor.node)) {
            source = tensor.node;
            break;
        } else {
            source = !source && node.is(traits::feed) ? WrittenId(tensor.node) : source;
            std::ranges::for_each(node.inputs, [&](Endpoint input) { lead(input, tensor.node); });
        }
    }
    std::vector<WrittenId> path;
    for (WrittenId id = source; id; id = id == consumer ? WrittenId() : next[id]) {
        path.push_back(id);
    }
    return path;
}

} // namespace

Finding refusalAt(const Prediction& prediction, WrittenId painted, std::string_view text) {
    const ErrorText error = parseErrorText(text);
    Finding finding = findingAt(prediction, codes::xlaRefused, Severity::Error, painted);
    finding.message = concat("XLA refused ", painted ? nameAndOp(prediction, painted) : "the code",
                             ", which Jitscope did not foresee. TensorFlow says: ", error.reason);
    if (const Symptom* symptom = symptomOf(error.reason)) {
        finding.cause = symptom->code;
        finding.remedy = adviceOf(symptom->remedy);
    }
    if (prediction.written->bodyOf.contains(painted)) {
        finding.path = wayToInput(*prediction.written, painted, error.input);
    }
    return finding;
}

std::optional<Finding> placeError(const Prediction& prediction, std::string_view text,
                                  std::span<const Finding> foreseen) {
    const ErrorText error = parseErrorText(text);
    WrittenId named;
    for (std::size_t i = 0; i < error.mentions.size() && !named; ++i) {
        named = findMentioned(prediction, error, error.mentions[i], foreseen);
    }
    auto found =
        std::ranges::find_if(foreseen, [&](const Finding& finding) { return named && covers(finding, named); });
    if (found != foreseen.end() && found->node != named) {
        // Its words and its path are those of another node with the same fault.
        Finding moved = refusalAt(prediction, named, text);
        moved.code = found->code;
        moved.cause = found->cause;
        moved.message =
            concat("XLA refused ", nameAndOp(prediction, named), ", for the same reason as here. ", found->message);
        moved.remedy = found->remedy;
        moved.fixes = found->fixes;
        return moved;
    }
    // Some errors name only the call that was being compiled, or nothing.
    const Symptom* symptom = symptomOf(error.reason);
    if (found == foreseen.end() && symptom != nullptr && (!named || prediction.written->firstBodyOf[named])) {
        found = std::ranges::find_if(foreseen, [&](const Finding& finding) {
            return covers(finding, finding.node) && (finding.code == symptom->code || finding.cause == symptom->code);
        });
    }
    if (found != foreseen.end()) {
        return *found;
    }
    return named ? std::optional(refusalAt(prediction, named, text)) : std::nullopt;
}

Finding explainError(const std::shared_ptr<const Prediction>& prediction, std::string_view text, const Job& job) {
    // The error may come from any way of compiling the model.
    std::vector<Finding> foreseen = mustCompileFindings(*prediction, job);
    std::ranges::move(clusterFindings(*prediction, LazyShapes(prediction), job), std::back_inserter(foreseen));
    std::vector<Finding> ofEntry =
        findBlockers(*prediction, {.check = mustCompileOptions(*prediction), .wholeEntry = true}, job).findings;
    const bool isOfCluster = text.find("cluster_") != std::string_view::npos;
    foreseen.insert(isOfCluster || !mustCompileUnits(*prediction).empty() ? foreseen.end() : foreseen.begin(),
                    ofEntry.begin(), ofEntry.end());
    if (std::optional<Finding> finding = placeError(*prediction, text, foreseen)) {
        return std::move(*finding);
    }
    const ErrorText error = parseErrorText(text);
    throw Error(Error::Kind::Usage,
                error.mentions.empty()
                    ? "the error names no node; paste all of it, or let check --python find the place"
                    : concat("the error is about the node '", printable(error.mentions.front().node),
                             "', which is not in ", prediction->entry.description,
                             "; it may be of another model or entry"));
}

} // namespace jitscope
