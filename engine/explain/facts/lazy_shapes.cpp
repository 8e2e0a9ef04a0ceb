#include "engine/explain/facts/lazy_shapes.h"

#include <mutex>

namespace jitscope {

struct LazyShapes::Slot {
    std::once_flag once;
    Shapes shapes;
};

LazyShapes::LazyShapes(std::shared_ptr<const Prediction> prediction)
    : m_prediction(std::move(prediction)), m_rewritten(std::make_shared<Slot>()) {}

const Shapes& LazyShapes::written() const { return m_prediction->opened->shapes(); }

const Shapes& LazyShapes::rewritten() const {
    std::call_once(m_rewritten->once, [this] { m_rewritten->shapes = inferShapes(m_prediction->graph); });
    return m_rewritten->shapes;
}

} // namespace jitscope
