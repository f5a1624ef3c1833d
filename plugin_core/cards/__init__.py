"""Cards: what each session was for and how it stands, and the hand-off and recaps that are made of them."""
