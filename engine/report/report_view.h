#pragma once

#include "engine/cluster/clustering.h"

#include <string>
#include <vector>

namespace jitscope {

/// One of the window's views of the graph, cut into sheets. The first sheet is the window's first picture, and each
/// group that is closed on a sheet has a sheet of its own, so every box is drawn once. All text but `svg` is plain.
struct ReportView {
    using BoxId = Id<struct ReportBoxTag>;
    using NodeId = Id<struct ReportNodeTag>;
    using CategoryId = Id<struct ReportCategoryTag>;

    struct Category {
        std::string label;
        /// A class of the style sheet: "coloured", "plain" or "ghost".
        std::string look;
        /// As CSS writes it; may be empty.
        std::string colour;
        /// What boxes wear beside that colour; may be empty.
        std::string tag;
        bool isCluster = false;
    };

    struct Sheet {
        int width = 0;
        int height = 0;
        /// The content of an <svg> element, which goes into the page as it is.
        std::string svg;
    };

    /// An op or a group.
    struct Box {
        BoxId parent;
        /// The group on whose sheet it is drawn.
        BoxId owner;
        /// The op or the call itself.
        NodeId node;
        std::string title;
        /// "12 ops"; empty for an op.
        std::string size;
        /// Of the work.
        double share = 0;
        /// Those that most of a group has, largest first.
        std::vector<CategoryId> categories;
        /// Empty for an op, for a group that is open where it is drawn, and past the limit of boxes.
        Sheet sheet;
    };

    struct Node {
        std::string name;
        std::string op;
        /// Of its first output: "float32[1,56,56,64]".
        std::string type;
        /// Its own, that which it is tucked into, or past the limit the group that hides it.
        BoxId box;
        CategoryId category;
        /// Either may be invalid.
        WrittenId painted;
        RewrittenId rewritten;
        std::vector<NodeId> inputs;
    };

    /// For addresses, and for the reader.
    std::string key;
    std::string label;
    /// In the order of the legend.
    IdVector<CategoryId, Category> categories;
    /// The first is the whole graph. Each comes before those in it.
    IdVector<BoxId, Box> boxes;
    IdVector<NodeId, Node> nodes;
    /// The node that is it or does its work; invalid where there is none.
    IdVector<WrittenId, NodeId> nodeOf;
    /// Whether some groups stay closed, because the graph is too large.
    bool isCut = false;
};

/// What the report takes from the graph view, which the engine cannot lay out.
struct ReportPicture {
    /// The first is on show at first. Empty for no graph.
    std::vector<ReportView> views;
    /// As CSS writes them; empty for none.
    IdVector<ClusterId, std::string> clusterColours;
};

} // namespace jitscope
