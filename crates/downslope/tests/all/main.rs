mod extrema;
mod fit;
mod global;
mod groups;
mod minimize;
mod minimize_data;
mod optimisers;
mod table;
