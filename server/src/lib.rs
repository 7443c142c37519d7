//! A headless, authoritative server for a game's enemies.
