//! What only a pass over the world can tell. It is asked for between ticks, and only when wanted.

use throng_sim::internal::Census;
use throng_sim::{PathStats, Sim};

pub(crate) struct Survey {
    pub census: Census,
    pub paths: PathStats,
}

impl Survey {
    pub fn of(sim: &Sim) -> Survey {
        Survey { census: sim.census(), paths: sim.path_stats() }
    }
}
