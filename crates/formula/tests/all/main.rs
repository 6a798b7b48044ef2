mod common;
mod data;
mod fuzz;
mod language;
mod limits;
mod printing;
mod rewrites;
mod slopes;
