"""`--why`: what is known of one block's instances, and where it comes from."""
