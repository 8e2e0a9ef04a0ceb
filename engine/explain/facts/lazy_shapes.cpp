#include "engine/explain/facts/lazy_shapes.h"

#include <mutex>

namespace jitscope {

struct LazyShapes::Slot {
    std::once_flag once;
    Shapes shapes;
};

LazyShapes::LazyShapes(std::shared_ptr<const Prediction> prediction, const LazyShapes* previous)
    : m_prediction(std::move(prediction)), m_rewritten(std::make_shared<Slot>()) {
    const bool sameGraph =
        previous && previous->m_prediction && previous->m_prediction->written == m_prediction->written;
    m_written = sameGraph ? previous->m_written : std::make_shared<Slot>();
}

const Shapes& LazyShapes::written() const {
    std::call_once(m_written->once, [this] { m_written->shapes = inferShapes(*m_prediction->written); });
    return m_written->shapes;
}

const Shapes& LazyShapes::rewritten() const {
    std::call_once(m_rewritten->once, [this] { m_rewritten->shapes = inferShapes(m_prediction->graph); });
    return m_rewritten->shapes;
}

} // namespace jitscope
