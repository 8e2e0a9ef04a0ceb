#pragma once

namespace jitscope {

class Measurements;
class RunPanel;

/// Gives the Run panel and the Measure panel one set of inputs, wherever the user changes it.
void shareInputs(RunPanel& run, Measurements& measurements);

} // namespace jitscope
