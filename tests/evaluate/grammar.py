"""Generates expressions that mostly have the types that their places call for.

In a form, `<L>` is a hole for a list, and `<S v=S>` one for a string that may use the string `v`.
"""

import re

from hypothesis import strategies as st

# S string, N number, B bool, L list or tuple, T set, M map or object (all of strings),
# O object with a name and an id, R a collection of those, K a map of them, P list of lists.
LEAVES = {
    "S": '"a" | "b" | "" | "x-1" | "1" | var.region | local.id | local.text | local.anything'
    ' | "x-${local.text}" | terraform_data.keyed["a"].input | tostring(null)',
    "N": "0 | 1 | 2 | 3 | -1 | 1.5 | local.amount",
    "B": "true | false | local.flag",
    "L": '[] | ["a"] | ["a", "b"] | ["a", local.text] | [local.id] | [local.id, local.text]'
    " | var.zones | local.list | local.tuple | terraform_data.counted[*].id"
    ' | tolist(["b", local.id]) | ["a", null]',
    "T": 'toset([]) | toset(["a", "b"]) | toset(["a", local.id]) | toset([local.id]) | local.set',
    "M": '{} | { a = "x" } | { a = "x", b = local.text } | tomap({ a = local.id, c = "y" })'
    " | local.map | local.object",
    "O": '{ name = "a", id = local.id } | { name = "b", id = "x" }',
    "R": '[{ name = "a", id = local.id }, { name = "b", id = local.text }] | local.rows | []',
    "K": '{ a = { name = "a", id = local.id }, b = { name = "b", id = "x" } }',
    "P": '[["a"], [local.id, "b"]] | [[]]',
}
OPAQUE_LEAVES = {
    "S": "var.text | var.absent | var.untyped_text | terraform_data.present[0].id"
    ' | try(terraform_data.missing[0].id, "a") | one(terraform_data.present[*].id)'
    ' | terraform_data.many[0].id | terraform_data.named["a"].id | terraform_data.named["z"].id',
    "N": "var.amount",
    "B": "var.on | var.off",
    "L": "var.names | var.untyped_names | terraform_data.many[*].id"
    " | terraform_data.present[*].id | terraform_data.missing[*].id"
    " | values(terraform_data.named)[*].id",
    "T": "var.name_set",
    "M": "var.tags | var.untyped_tags | { for k, d in terraform_data.named : k => d.id }",
    "R": "var.people | [for d in terraform_data.many : { name = d.input, id = d.id }]",
}
# `X` is the type of the form itself.
SHARED_FORMS = """
    (<B> ? <X> : <X>)
    (<B> ? <X> : <X>)
    (<B> ? <X> : null)
    try(<X>, <X>)
    try({ a = <X> }.b, <X>)
    coalesce(<X>, <X>)
    [<X>, <X>][<N>]
    { a = <X>, b = <X> }[<S>]
    lookup({ a = <X> }, <S>, <X>)
    tolist([<X>, <X>])[0]
    tomap({ a = <X>, b = <X> }).a
    one([<X>])
    one(<X>[*])
    "${<X>}"
    jsondecode(jsonencode(<X>))
    nonsensitive(sensitive(<X>))
"""
FORMS = {
    "S": """
        "${<S>}-${<S>}"
        "ab-${<S>}"
        "x${<N>}"
        "%{ if <B> }a-${<S>}%{ else }b%{ endif }"
        "%{ if <B> }a%{ else }${<S>}%{ endif }-x"
        "%{ for v in <L> }${<S v=S>},%{ endfor }"
        <L>[<N>]
        <L>[0]
        <M>[<S>]
        <M>.a
        <O>.name
        <O>.id
        <R>[0].name
        element(<L>, <N>)
        lookup(<M>, <S>, <S>)
        lookup(<M>, "a")
        lookup(<O>, "name", null)
        one(<L>)
        one(<T>)
        join(<S>, <L>)
        join("-", <T>)
        format("x-%s", <S>)
        format("%s-%d", <S>, <N>)
        format("%v", <L>)
        format(<S>)
        tostring(<S>)
        tostring(<N>)
        tostring(<B>)
        upper(<S>)
        md5(<S>)
        substr(<S>, <N>, <N>)
        replace(<S>, <S>, <S>)
        trimprefix(<S>, <S>)
        regex("[a-z]", <S>)
        regex("(.)(.)?", <S>)[0]
        jsonencode(<S>)
        jsonencode(<L>)
        jsonencode(<M>)
        yamlencode(<M>)
    """,
    "N": """
        length(<L>)
        length(<L>)
        length(<T>)
        length(<T>)
        length(<M>)
        length(<R>)
        length(<K>)
        length(<P>)
        length(<S>)
        (<B> ? 1 : 0)
        (<N> + <N>)
        (<N> - <N>)
        (<N> * <N>)
        (<N> / <N>)
        (<N> % <N>)
        (-<N>)
        min(<N>, <N>)
        max([<N>, <N>]...)
        abs(<N>)
        ceil(<N>)
        signum(<N>)
        sum([<N>, <N>])
        index(<L>, <S>)
        tonumber(<S>)
        tonumber(<N>)
    """,
    "B": """
        (<B> && <B>)
        (<B> || <B>)
        (!<B>)
        (<N> < <N>)
        (<N> <= <N>)
        (<N> > <N>)
        (<N> >= <N>)
        (<N> > 0)
        (<N> == <N>)
        (<S> == <S>)
        (<S> != "")
        (<B> != <B>)
        (<L> == <L>)
        (<T> == <T>)
        (<M> != <M>)
        (<R> == <R>)
        (<?> == null)
        (<?> != null)
        can(<?>)
        contains(<L>, <S>)
        contains(<T>, <S>)
        alltrue([<B>, <B>])
        anytrue([<B>, <B>])
        alltrue([for v in <L> : <B v=S>])
        anytrue([for v in <T> : <B v=S>])
        startswith(<S>, <S>)
        endswith(<S>, <S>)
        strcontains(<S>, <S>)
        tobool(<B>)
    """,
    "L": """
        [<S>]
        [<S>, <S>]
        [<S>, <N>, <S>]
        [for v in <L> : <S v=S>]
        [for i, v in <L> : <S v=S i=N> if <B v=S i=N>]
        [for v in <T> : <S v=S>]
        [for k, v in <M> : <S k=S v=S>]
        [for r in <R> : <S r=O> if <B r=O>]
        [for i in range(<N>) : <S i=N>]
        <R>[*].id
        <R>[*].name
        <R>.*.name
        <O>[*].id
        <S>[*]
        <T>[*]
        <L>[*]
        <P>[0]
        tolist(<L>)
        tolist(<T>)
        concat(<L>, <L>)
        concat(<P>...)
        flatten(<P>)
        flatten([<L>, <S>, <T>])
        keys(<M>)
        keys(<K>)
        values(<M>)
        compact(<L>)
        distinct(<L>)
        sort(<L>)
        sort(<T>)
        reverse(<L>)
        reverse(<T>)
        slice(<L>, 0, <N>)
        coalescelist(<L>, <L>)
        split("-", <S>)
        regexall("[a-z]", <S>)
        formatlist("x-%s", <L>)
        formatlist("%s-%s", <L>, <S>)
        formatlist("%s", <T>)
        matchkeys(<L>, <L>, <L>)
    """,
    "T": """
        toset(<L>)
        toset(<L>)
        toset(<L>)
        toset(<T>)
        toset([<S>])
        setunion(<T>, <L>)
        setintersection(<T>, <T>)
        setsubtract(<L>, <T>)
        (<B> ? <T> : <L>)
    """,
    "M": """
        { a = <S>, b = <S> }
        { (<S>) = <S>, b = <S> }
        { for v in <L> : <S v=S> => <S v=S> }
        { for i, v in <L> : i => <S v=S> }
        { for v in <T> : v => <S v=S> }
        { for k, v in <M> : k => <S k=S v=S> if <B k=S v=S> }
        { for r in <R> : <S r=O> => <S r=O> }
        { for r in <R> : r.name => r.id }
        { for k, r in <K> : k => <S r=O> if <B r=O> }
        { for p in <P> : join("-", p) => <S> }
        { for i, p in <P> : i => p[0] }
        { for k, g in { for v in <L> : <S v=S> => v... } : k => g[0] }
        { for k, g in transpose({ a = <L> }) : k => g[0] }
        tomap(<M>)
        merge(<M>, <M>)
        merge(<M>, <O>, null)
        merge([for v in <L> : { (<S v=S>) = v }]...)
        zipmap(<L>, <L>)
        zipmap(["a", "b"], <L>)
    """,
    "O": """
        { name = <S>, id = <S> }
        <R>[0]
        <K>[<S>]
        element(<R>, <N>)
        merge(<O>, { id = <S> })
        lookup(<K>, <S>, <O>)
    """,
    "R": """
        [<O>, <O>]
        [for v in <L> : { name = v, id = <S v=S> }]
        [for r in <R> : <O r=O> if <B r=O>]
        [for d in terraform_data.counted : { name = d.input, id = d.id }]
        <O>[*]
        toset(<R>)
        tolist(<R>)
        values(<K>)
        concat(<R>, <R>)
        flatten([<R>, <R>])
        distinct(<R>)
        setunion(<R>, <R>)
    """,
    "K": """
        { a = <O>, b = <O> }
        { for r in <R> : r.name => r }
        { for k, v in <M> : k => { name = k, id = <S v=S> } }
        { for k, d in terraform_data.keyed : k => { name = d.input, id = d.id } }
        merge(<K>, <K>)
        tomap(<K>)
    """,
    "P": """
        [<L>, <L>]
        [for v in <L> : <L v=S>]
        setproduct(<L>, <L>)
        setproduct(<T>, <L>)
        chunklist(<L>, <N>)
        tolist(<P>)
        toset(<P>)
    """,
}
PROBES = [
    ("count", "<N>"),
    ("count", "<B> ? 1 : 0"),
    ("count", "length(<L>)"),
    ("for_each", "<T>"),
    ("for_each", "<M>"),
    ("for_each", "<K>"),
]
_HOLE = re.compile(r"<([A-Z?])((?: \w=[A-Z])*)>")


def _forms(type_):
    lines = FORMS[type_].splitlines() * 2 + SHARED_FORMS.replace("<X>", f"<{type_}>").splitlines()
    return [line.strip() for line in lines if line.strip()]


def _fill(random, form, depth, names, opaque):
    def hole(found):
        bound = names | dict(pair.split("=") for pair in found[2].split())
        return _expression(random, found[1], depth, bound, opaque)

    return _HOLE.sub(hole, form)


def _expression(random, type_, depth, names, opaque):
    if type_ == "?" or random.random() < 0.02:
        type_ = random.choice(list(FORMS))
    if random.random() < [0, 0.5, 0.7, 0.8, 0.9][depth]:
        return _fill(random, random.choice(_forms(type_)), depth - 1, names, opaque)
    pool = [name for name, its in names.items() if its == type_]
    pool += [f"{n}.{a}" for n, its in names.items() for a in ("name", "id") if its + type_ == "OS"]
    if not pool or random.random() < 0.3:
        unseen = opaque and type_ in OPAQUE_LEAVES and random.random() < 0.4
        pool = (OPAQUE_LEAVES if unseen else LEAVES)[type_].split(" | ")
    leaf = random.choice(pool)
    return f"({leaf})" if "[*]" in leaf or leaf[0].isdigit() or leaf[0] == "-" else leaf


@st.composite
def probes(draw):
    """An argument, its expression, and one more expression of any type."""
    # Hypothesis's own draws favour the first forms and repeat themselves.
    random = draw(st.randoms(use_true_random=True))
    argument, form = random.choice(PROBES)
    depth, opaque = random.choice([2, 3, 3, 4]), random.random() < 0.4
    return argument, _fill(random, form, depth, {}, opaque), _fill(random, "<?>", depth, {}, opaque)
