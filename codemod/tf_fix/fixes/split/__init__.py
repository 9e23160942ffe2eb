"""Moving the blocks that no rewrite in place can cure into root modules of their own."""
