"""Moving the blocks that no rewrite in place can resolve into root modules of their own."""
