mod optimisers;
