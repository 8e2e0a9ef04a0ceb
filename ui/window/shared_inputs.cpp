#include "ui/window/shared_inputs.h"

#include "engine/graph/basics/error.h"
#include "ui/panels/run_panel.h"
#include "ui/window/measure/measurements.h"

namespace jitscope {

void shareInputs(RunPanel& run, Measurements& measurements) {
    const auto shared = std::make_shared<MeasureInputs>();
    QObject::connect(&run, &RunPanel::sourcesChanged, &measurements,
                     [shared, &measurements](const runtime::FeedSources& sources) {
                         Measurements::SetUp setUp = measurements.setUp();
                         *shared = MeasureInputs::of({.feeds = sources, .folder = setUp.inputs.folder});
                         setUp.inputs = *shared;
                         measurements.change(std::move(setUp));
                     });
    QObject::connect(&measurements, &Measurements::changed, &run, [shared, &measurements, &run] {
        if (const MeasureInputs now = measurements.setUp().inputs; std::exchange(*shared, now) != now) {
            try {
                run.setSources(now.sources().feeds);
            } catch (const Error&) {
                // The Measure panel names the mistake in the sizes when they are used there.
                return;
            }
        }
    });
}

} // namespace jitscope
