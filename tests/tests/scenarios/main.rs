//! Short stories on the simulated cluster. Most run twice: the host leaves, and the host crashes.

mod calls;
mod changing_host;
mod joining;
mod levels;
mod objects;
mod ownership;
mod players;
mod replication;
mod secrets;
mod side_effects;
mod splits;
mod steering;
mod story;
mod tasks;
mod town;
