#include "ui/canvas/view/edge_walker.h"

#include "ui/canvas/scene/labels.h"
#include "ui/canvas/view/canvas.h"

namespace jitscope {

EdgeWalker::EdgeWalker(Canvas& canvas) : m_canvas(canvas) {
    connect(&canvas, &Canvas::edgesPicked, this, &EdgeWalker::followClicked);
    connect(&canvas, &Canvas::farEndRequested, this, &EdgeWalker::goToFarEnd);
}

bool EdgeWalker::isFollowing() const { return !m_canvas.overlay().followedEdges.edges.empty(); }

void EdgeWalker::follow(std::vector<ShownEdge> edges, TraceDirection direction, const QString& heading) {
    const QStringList lines = describeEdges(m_canvas.scene()->outline(), edges, m_canvas.picture().tensors.get());
    m_direction = direction;
    m_canvas.changeOverlay().followedEdges = {.edges = std::move(edges)};
    emit changed(tr("%1: %2. G goes to its other end.").arg(heading, lines.join(QStringLiteral("; "))));
}

void EdgeWalker::followClicked(const std::vector<ShownEdge>& edges, QPointF point) {
    if (edges.empty()) {
        return;
    }
    const auto [from, to] = m_canvas.scene()->endsOf(edges.front());
    const bool isNearerTheEnd = QLineF(point, to->rect.center()).length() < QLineF(point, from->rect.center()).length();
    m_next = 0;
    follow(edges, isNearerTheEnd ? TraceDirection::Upstream : TraceDirection::Downstream, tr("Edge"));
}

void EdgeWalker::followNext(TraceDirection direction) {
    const Scene* scene = m_canvas.scene();
    if (scene == nullptr || m_canvas.overlay().selected.empty()) {
        return;
    }
    const bool isUp = direction == TraceDirection::Upstream;
    std::vector<std::vector<ShownEdge>> bundles =
        edgesAt(*scene, scene->boxShowing(m_canvas.overlay().selected.back()), direction);
    if (bundles.empty()) {
        letGo();
        emit changed(isUp ? tr("No edge enters it.") : tr("No edge leaves it."));
        return;
    }
    const std::size_t index = isFollowing() && direction == m_direction ? m_next % bundles.size() : 0;
    m_next = index + 1;
    follow(std::move(bundles[index]), direction,
           (isUp ? tr("Input %1 of %2") : tr("Output %1 of %2")).arg(index + 1).arg(bundles.size()));
}

void EdgeWalker::goToFarEnd() {
    if (!isFollowing()) {
        return;
    }
    const auto [from, to] = m_canvas.scene()->endsOf(m_canvas.overlay().followedEdges.edges.front());
    const Box& end = m_direction == TraceDirection::Upstream ? *from : *to;
    const QRectF place = end.rect.adjusted(-40, -40, 40, 40);
    letGo();
    m_canvas.pick({end.item});
    m_canvas.steer(m_canvas.camera().including(place));
}

void EdgeWalker::letGo() {
    if (isFollowing()) {
        m_canvas.changeOverlay().followedEdges = {};
        emit changed({});
    }
}

} // namespace jitscope
