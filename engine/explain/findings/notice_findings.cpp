#include "engine/explain/findings/notice_findings.h"

#include "engine/cluster/codes.h"
#include "engine/explain/findings/catalog.h"
#include "engine/explain/findings/fixes.h"
#include "engine/explain/findings/wording.h"
#include "engine/graph/basics/text.h"
#include "engine/prepare/codes.h"

#include <algorithm>

namespace jitscope {
namespace {

std::vector<Fix> fixesForUnmatched(std::span<const UnmatchedEdit> edits) {
    using Kind = UnmatchedEdit::Kind;
    std::vector<Fix> fixes;
    for (const UnmatchedEdit& edit : edits) {
        if (edit.kind == Kind::ExcludedOp && !edit.nearest.empty()) {
            fixes.push_back({.label = concat("Change ", edit.text, " to ", edit.nearest),
                             .edits = {{.kind = Edit::Kind::CompileOp, .subject = edit.text, .value = true},
                                       {.kind = Edit::Kind::CompileOp, .subject = edit.nearest, .value = false}}});
        }
    }
    if (std::ranges::count(edits, Kind::PredicateOp, &UnmatchedEdit::kind) < std::ssize(edits)) {
        fixes.push_back({.label = "Drop these edits", .edits = {{.kind = Edit::Kind::DropUnmatched}}});
    }
    if (std::ranges::any_of(edits, &UnmatchedEdit::isStranded)) {
        fixes.push_back({.label = "Apply them by name", .edits = {{.kind = Edit::Kind::TrustNames}}});
    }
    return fixes;
}

Finding fromNotice(const Prediction& prediction, const Notice& notice) {
    const WrittenId node = notice.node || notice.path.empty() ? notice.node : notice.path.front();
    Finding finding = findingAt(prediction, notice.code, notice.severity, node);
    // A text of several lines is TensorFlow's own drawing of a cycle.
    finding.message = notice.message.find('\n') == std::string::npos ? asSentence(notice.message) : notice.message;
    finding.path = notice.path;
    finding.related = notice.related;
    if (notice.code == codes::editMatchesNothing) {
        finding.fixes = fixesForUnmatched(prediction.painting.unmatched);
    } else if (notice.code == codes::gpuNotUsed) {
        finding.fixes = {{.label = "Predict for a GPU", .edits = {Edit::set("target", std::string("gpu"))}}};
    } else if (notice.code == codes::paintStopsMixedPrecision) {
        finding.fixes = {{.label = "Keep auto_mixed_precision working", .edits = {Edit::set("mixed_precision", true)}}};
    }
    return finding;
}

Finding fromNotices(const Prediction& prediction, std::span<const Notice* const> notices) {
    Finding finding = fromNotice(prediction, *notices.front());
    finding.message += concat(" There are ", notices.size() - 1, " more like it.");
    for (const Notice* notice : notices) {
        if (notice->node && finding.node) {
            finding.instances.push_back(notice->node);
        }
    }
    return finding;
}

void addGraphWide(const Prediction& prediction, std::vector<Finding>& findings) {
    const Clustering& clustering = prediction.clustering;
    if (const auto& failure = clustering.loadFailure; failure && !prediction.failure) {
        Finding& finding = findings.emplace_back(fromNotice(
            prediction, {.code = failure->code,
                         .severity = Severity::Error,
                         .message = concat("TensorFlow cannot load the graph: ", failure->message),
                         .node = failure->node ? prediction.graph[failure->node].origin.written : WrittenId()}));
        setRewrittenPath(finding, prediction, failure->path);
    }
    const Code code = clustering.reasonOf.empty() ? Code() : *clustering.reasonOf.begin();
    if (code == codes::alreadyClustered || code == codes::tpuGraph || code == codes::loopFrameCycle) {
        const std::vector<WrittenId> cycle = originsOf(prediction, clustering.loopFrameCycle);
        Finding& finding = findings.emplace_back(
            findingAt(prediction, code, Severity::Warning, cycle.empty() ? WrittenId() : cycle.front()));
        finding.message = concat("Nothing is clustered, because ", reasonOf(code), '.');
        finding.fixes = fixesFor(prediction, code, {});
        setRewrittenPath(finding, prediction, clustering.loopFrameCycle);
    }
}

} // namespace

std::vector<Finding> noticeFindings(const Prediction& prediction) {
    std::vector<Finding> findings;
    if (const auto& failure = prediction.failure) {
        findings.push_back(fromNotice(prediction, *failure));
        findings.back().severity = Severity::Error;
    }
    addGraphWide(prediction, findings);

    std::map<Code, std::vector<const Notice*>> byCode;
    for (const Notice& notice : prediction.notices) {
        const bool isTheFailure = prediction.failure && prediction.failure->message == notice.message;
        if (notice.code != codes::paintLost && !isTheFailure) {
            byCode[notice.code].push_back(&notice);
        }
    }
    for (const auto& [code, notices] : byCode) {
        if (notices.size() > 2) {
            findings.push_back(fromNotices(prediction, notices));
            continue;
        }
        for (const Notice* notice : notices) {
            findings.push_back(fromNotice(prediction, *notice));
        }
    }
    return findings;
}

} // namespace jitscope
