mod optimisers;
mod table;
