//! The whole `throng` command, with an action and a fact of our own.
//!
//! ```sh
//! cargo run --example custom_action -- test server/examples/howler.test.toml
//! ```

use throng_sim::kind::{Distance, Duration};
use throng_sim::{Action, Actor, Params, Registry, Status, Ticks, Unit};

/// Draws breath, and then makes a sound that brings others running.
struct Howl {
    radius: f32,
    breath: Ticks,
}

impl Action for Howl {
    fn read(params: &mut Params) -> Howl {
        Howl {
            radius: params.or("radius", Distance, 20, "How far the howl carries."),
            breath: params.or("breath", Duration, "1s", "How long it draws breath first."),
        }
    }

    fn enter(&self, me: &mut Actor) {
        me.progress().timer = self.breath;
    }

    fn tick(&self, me: &mut Actor) -> Status {
        if !me.timer_ends() {
            return Status::Running;
        }
        me.make_noise(self.radius);
        Status::Done
    }
}

fn main() -> std::process::ExitCode {
    let registry =
        Registry::default()
            .with_action::<Howl>("howl")
            .with_fact("alone", Unit::Boolean, |me| (me.allies_within(5.0) == 0).into());
    throng_server::cli::main_with(&registry)
}
