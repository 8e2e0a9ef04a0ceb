#pragma once

#include "engine/cluster/cluster_graph.h"

#include <QJsonObject>

#include <string>
#include <string_view>

namespace jitscope::test {

/// A graph with TensorFlow's answers.
struct StoredCase {
    GraphOf<RewrittenId> graph;
    QJsonObject answers;
};

/// Adds a row with the column "name" for each case in these folders of tests/cluster/cases.
void addCaseRows(std::initializer_list<const char*> folders);
StoredCase readCase(const QString& name);

/// Nodes separated by ";", each "name = Op(input, input:1, ^control) attr=value @device". T defaults to float32.
/// A value is a type, true, false, an integer, "[integers]" for an int32 tensor, or else a string.
GraphOf<RewrittenId> sketch(std::string_view text);

ClusterOptions optionsFor(std::string_view flags, std::string_view passes = "mark");

/// "{a b} {c d}", sorted.
std::string partitionOf(const GraphOf<RewrittenId>& graph, const Clustering& clustering);
std::string namesOf(const GraphOf<RewrittenId>& graph, std::span<const RewrittenId> nodes);

} // namespace jitscope::test
