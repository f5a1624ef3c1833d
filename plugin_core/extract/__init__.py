"""Messages in, proposed notes out."""
