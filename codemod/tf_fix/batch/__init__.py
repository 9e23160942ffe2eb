"""`--batch`: many repositories, each in a process of its own and on a scratch checkout."""
