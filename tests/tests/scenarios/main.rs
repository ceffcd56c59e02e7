//! Short stories on the simulated cluster. Most run twice: the host leaves, and the host crashes.

mod absence;
mod calls;
mod changing_host;
mod chosen;
mod farm;
mod joining;
mod kicks;
mod leaving;
mod levels;
mod lifetimes;
mod logic;
mod objects;
mod ownership;
mod pausing;
mod players;
mod replication;
mod secrets;
mod side_effects;
mod splits;
mod steering;
mod story;
mod stranded;
mod tasks;
mod timers;
mod town;
mod travel;
