import pytest
from hypothesis import given
from hypothesis import strategies as st

from tf_fix.values.versions import Constraint, parse_version


@pytest.mark.parametrize(
    ("text", "version"),
    [
        ("1", (1, 0, 0)),
        ("1.9", (1, 9, 0)),
        (" v1.10.3\n", (1, 10, 3)),
        ("6.0.0-beta2", (6, 0, 0)),
        ("1.2.3-rc.1+ent", (1, 2, 3)),
    ],
)
def test_versions(text, version):
    assert parse_version(text) == version


@pytest.mark.parametrize("text", ["", "latest", "1.", "1.x", "1.2.3.4", "-1", ">= 1", "١"])
def test_malformed_versions(text):
    with pytest.raises(ValueError, match="is not a version"):
        parse_version(text)


@pytest.mark.parametrize(
    ("text", "oldest", "newest"),
    [
        ("", "0.0.0", "999.999.999"),
        ("1.5", "1.5.0", "1.5.0"),
        ("= 1.5.7", "1.5.7", "1.5.7"),
        ("> 1.5", "1.5.1", "999.999.999"),
        (">=1.5,<2", "1.5.0", "1.999.999"),
        ("< 4.3", "0.0.0", "4.2.999"),
        ("<= 4.3", "0.0.0", "4.3.0"),
        ("~> 5", "5.0.0", "5.999.999"),
        ("~> 5.14", "5.14.0", "5.999.999"),
        ("~> 0.13.2", "0.13.2", "0.13.999"),
        (">= 1.6.0-beta1", "1.6.0", "999.999.999"),
        (">= 1.0, != 1.0.0, != 1.0.1, <= 1.2.1, != 1.2.1", "1.0.2", "1.2.0"),
    ],
)
def test_bounds(text, oldest, newest):
    constraint = Constraint.parse(text)
    bounds = parse_version(oldest), parse_version(newest)
    assert (constraint.oldest(), constraint.newest()) == bounds
    assert all(map(constraint.allows, bounds))


def test_what_lies_outside_is_not_allowed():
    constraint = Constraint.parse("~> 1.2, != 1.4.0")
    assert not any(map(constraint.allows, [(1, 1, 9), (1, 4, 0), (2, 0, 0)]))


@pytest.mark.parametrize(
    ("text", "newest"),
    [
        ("~> 1.0", (1, 15, 5)),
        ("< 1.6", (1, 5, 999)),
        ("!= 1.15.5", (1, 15, 4)),
        (">= 2", (1, 15, 5)),
    ],
)
def test_ceiling(text, newest):
    assert Constraint.parse(text).newest((1, 15, 5)) == newest


@pytest.mark.parametrize("text", ["=> 1", ">= 1,", ">= 1 < 2", "^1.2", "~>"])
def test_malformed_constraints(text):
    with pytest.raises(ValueError, match="is not a version constraint"):
        Constraint.parse(text)


digits = st.integers(0, 2)
terms = st.builds(
    lambda operator, numbers: operator + ".".join(map(str, numbers)),
    st.sampled_from(["", "=", "!=", ">", ">=", "<", "<=", "~>"]),
    st.lists(digits, min_size=1, max_size=3),
)


@given(terms, terms, st.tuples(digits, digits, digits))
def test_combining_allows_what_both_allow(left, right, version):
    first, second = Constraint.parse(left), Constraint.parse(right)
    both = first & second
    assert both == Constraint.parse(f"{left}, {right}")
    assert both.allows(version) == (first.allows(version) and second.allows(version))
    assert not both.allows(version) or both.oldest() <= version <= both.newest()
