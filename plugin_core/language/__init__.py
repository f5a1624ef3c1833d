"""Every word list and phrase pattern, and text as search terms."""
