mod fit;
mod groups;
mod minimize;
mod minimize_data;
mod optimisers;
mod table;
