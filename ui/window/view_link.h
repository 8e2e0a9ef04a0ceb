#pragma once

namespace jitscope {

class Document;
class GraphView;

/// Makes the view follow the document, and the document's selection follow the view, while both live.
/// Call it before anything else listens to the document, because panels ask the view for colours.
void linkViewToDocument(GraphView& view, Document& document);

} // namespace jitscope
