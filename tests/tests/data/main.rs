//! A game's data: every shape, handles, large collections and saved games.

// The derives' output is held to this too.
#![warn(clippy::pedantic)]

mod bad_files;
mod by_hand;
mod changes;
mod collections;
mod conversions;
mod crowds;
mod engine;
mod evolution;
mod fields;
mod golden;
mod handle_costs;
mod handles;
mod hidden_handles;
mod level_handles;
mod limits;
mod moving_floats;
mod nested_handles;
mod precision;
mod random_worlds;
mod rows;
mod saved_games;
mod shapes;
mod support;
mod whole_saves;
mod widths;
