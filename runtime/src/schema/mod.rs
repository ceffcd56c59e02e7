//! What a game's types look like, and how their values become bytes.
