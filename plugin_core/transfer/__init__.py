"""Ways in and out: exports, conversations, skills, documents and hosts' own memories."""
