"""How pipelines are declared and found, and what several of them share."""
