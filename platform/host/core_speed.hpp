// Times a fixed piece of work, to tell a fast core from a slow one.
#pragma once

namespace souk {

/// 1 for a usual core. It takes about 20 ms of the calling thread's time.
double measure_core_speed();

}  // namespace souk
