#include "engine/kernels/families.h"
#include "engine/kernels/registry.h"

namespace jitscope::kernels {

const Registry& Registry::builtin() {
    static const Registry instance = [] {
        Registry registry = plain();
        registerMatrixOps(registry);
        registerConvolutionOps(registry);
        registerPoolingOps(registry);
        registerSolverOps(registry);
        registerDecompositionOps(registry);
        registerXlaProductOps(registry);
        registerXlaFunctionOps(registry);
        registerStateKernels(registry);
        registerDataKernels(registry);
        return registry;
    }();
    return instance;
}

} // namespace jitscope::kernels
