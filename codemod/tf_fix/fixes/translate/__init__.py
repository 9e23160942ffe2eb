"""Recursive translations of source expressions into ones that are known while planning.

`make_known` gives an equal expression. A `Query` gives something about one: whether it is set, its
size, a name for it, its members or its entries under known keys. Each has one rule for a syntax
form or a function, and `dispatch` takes them all through conditionals, locals, loops and modules.
A rule recurses only through its `Context`, so the rules need not import each other.
"""
