//! Both ends of the protocol, in one thread and on virtual time.

mod audit;
mod bad_link;
mod budget;
mod catching_up;
mod decoders;
mod drawing;
mod floors;
mod interest;
mod later_releases;
mod level;
mod pair;
mod secrets;
mod strikes;
mod vectors;
mod walking;
